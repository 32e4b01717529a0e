"""The paper's backbone: LSTMs with attention, trained from nothing."""
