import numpy as np
import pytest

from bitext import InputError


def test_an_explanation_agrees_with_the_rest_of_the_model(reverser, reversing):
    sentence = reversing.train.sources[7]
    told, [predicted] = reverser.explain(sentence.upper()), reverser.predictions([sentence])
    assert (told.source, told.output, told.filter) == (sentence, predicted.output, predicted.filter)
    assert told.filter_outputs == [reverser.predict([sentence], filter=index)[0] for index in range(2)]
    assert "".join(told.output_tokens).strip() == told.output == told.best[0].text
    assert told.attention.shape == (len(told.output_tokens), len(told.source_tokens) + 1)
    np.testing.assert_allclose(told.attention.sum(axis=1), 1, atol=1e-5)
    assert (told.neighbours[0].row, told.far, told.unknown_words) == (7, False, [])
    assert min(told.confidences) > 0.5


def test_a_words_influence_is_the_log_odds_lost_without_it(reverser):
    told = reverser.explain("red ball cone")
    chances = reverser.route(["red ball cone", "ball cone", "red cone", "red ball"])
    log_odds = np.log(chances[:, told.filter] / chances[:, 1 - told.filter])
    assert [word for word, _ in told.influences] == ["red", "ball", "cone"]
    assert [push for _, push in told.influences] == pytest.approx(log_odds[0] - log_odds[1:], abs=1e-2)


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
