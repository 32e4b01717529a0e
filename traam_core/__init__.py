"""TRAAM: vectors for bilingual phrases, learnt over biparse trees."""
