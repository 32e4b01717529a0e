import numpy as np
import pytest

from bitext import InputError
from lems_core.explanation import best_probabilities


def test_an_explanation_agrees_with_the_rest_of_the_model(reverser, reversing):
    sentence = reversing.train.sources[7]
    explanation, [predicted] = reverser.explain(sentence.upper()), reverser.predictions([sentence])
    assert (explanation.source, explanation.output, explanation.filter) == (
        sentence,
        predicted.output,
        predicted.filter,
    )
    assert explanation.filter_outputs == [reverser.predict([sentence], filter=index)[0] for index in range(2)]
    assert "".join(explanation.output_tokens).strip() == explanation.output == explanation.best[0].text
    assert explanation.attention.shape == (len(explanation.output_tokens), len(explanation.source_tokens) + 1)
    np.testing.assert_allclose(explanation.attention.sum(axis=1), 1, atol=1e-5)
    assert (explanation.neighbours[0].row, explanation.far, explanation.unknown_words) == (7, False, [])
    assert min(explanation.confidences) > 0.5


def test_a_words_influence_is_the_log_odds_lost_without_it(reverser):
    explanation = reverser.explain("red ball cone")
    probabilities = reverser.route(["red ball cone", "ball cone", "red cone", "red ball"])
    log_odds = np.log(probabilities[:, explanation.filter] / probabilities[:, 1 - explanation.filter])
    assert [word for word, _ in explanation.influences] == ["red", "ball", "cone"]
    assert [push for _, push in explanation.influences] == pytest.approx(log_odds[0] - log_odds[1:], abs=1e-2)


def test_a_filter_and_the_start_of_the_output_can_be_forced(reverser):
    free = reverser.explain("red ball cone")
    forced = reverser.explain("red ball cone", filter=1 - free.filter, prefix="BLUE BLUE")
    assert (forced.filter, forced.routed_filter) == (1 - free.filter, free.filter)
    assert all(output.text.startswith("BLUE BLUE") for output in forced.best)
    assert forced.confidences[0] < 0.1
    with pytest.raises(InputError, match="cannot write 'MAUVE'"):
        reverser.explain("red ball cone", prefix="MAUVE")


def test_unknown_words_are_named(reverser):
    assert reverser.explain("red zebra ball zebra").unknown_words == ["zebra"]


def test_an_outputs_probability_is_that_of_its_tokens(reverser):
    explanation = reverser.explain("red ball cone")
    ceiling = 1 - reverser.config.label_smoothing
    assert best_probabilities(reverser.fitted, explanation)[0] == pytest.approx(
        np.prod(explanation.confidences) * explanation.end_confidence
    )
    for output, probability in zip(
        explanation.best, best_probabilities(reverser.fitted, explanation), strict=True
    ):
        smoothed = np.exp(output.log_probability)
        assert smoothed < probability < 1.001 * smoothed / ceiling ** len(output.ids)


def test_many_sentences_take_a_prefix_and_are_refused_one_by_one(reverser):
    sentences = ["red ball cone", "cube " * 1_001]
    forced = reverser.fitted.predictions_or_errors(sentences, prefix="BLUE BLUE")
    assert forced[0].output == reverser.explain(sentences[0], prefix="BLUE BLUE").output
    assert "longer than 1,000 tokens" in str(forced[1])
    assert "cannot write" in str(reverser.fitted.predictions_or_errors(sentences, prefix="MAUVE")[0])
