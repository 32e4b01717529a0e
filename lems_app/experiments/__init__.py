"""Train a run, run a study, train TRAAM: a request in, a stored result out."""
