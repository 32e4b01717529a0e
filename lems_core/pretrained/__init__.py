"""A model from the Hugging Face hub or a folder as a backbone. It stays frozen; filters are LoRA adapters."""
