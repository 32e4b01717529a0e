"""One line of help for each term that the pages use. Pass it as a widget's `help`."""

HELP = {
    "run": "A trained model, with its data and its scores.",
    "study": "Models trained at several filter counts and seeds, and compared with controls.",
    "traam": "A trained TRAAM network, with the bilingual phrases that it has seen.",
    "filter": "A decoder that is trained on one cluster, and handles the sentences routed to it.",
    "cluster": "Sentences that one Gaussian of the mixture claims. Each cluster has its own filter.",
    "routing": "The probability that the mixture gives each cluster for a sentence. The likeliest wins.",
    "confidence": "The routing probability of the chosen filter. Low means near a boundary between clusters.",
    "latent": "The vector that the encoder and the transform T make of a whole sentence.",
    "transform": "T is the layer after the encoder that reshapes its vectors before they are clustered.",
    "projection": "PCA keeps the directions of most variance; UMAP keeps each sentence's neighbours.",
    "trustworthiness": "Whether neighbours on the map are so in the model: 1 is always, 0.5 is chance.",
    "silhouette": "How much nearer sentences are to their own cluster than to the next, from -1 to 1.",
    "effective_rank": "How many directions the latent vectors really use. Near 1, the space has collapsed.",
    "exact": "The share of outputs that are the same as their reference.",
    "token": "The share of reference tokens that the output has in the same position.",
    "denotation": "The share of outputs that, when executed, give the same answer as their reference.",
    "bleu": "Overlap of word n-grams with the references, over the whole set (sacreBLEU).",
    "chrf": "Overlap of character n-grams with the references, over the whole set (sacreBLEU).",
    "split": "The model learns from train; dev guides choices; test is kept for the final score.",
    "reference": "The target that the corpus gives for a source.",
    "attention": "How much the decoder looked at each source token while writing each output token.",
    "similarity": "The cosine between two latent vectors: 1 is the same direction.",
    "distinctive": "Words far more common in these sentences than in the others, by weighted log odds.",
    "seed": "The number that decides every random choice. The same seed gives the same model.",
}

METRIC_NAMES = {
    "exact": "Exact match",
    "token": "Token accuracy",
    "denotation": "Denotation",
    "bleu": "BLEU",
    "chrf": "chrF",
}
