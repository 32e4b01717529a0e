"""Looking into stored runs: their sentences, maps, weak spots and differences."""
