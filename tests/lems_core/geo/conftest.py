import pytest

from lems_core.geo import Geobase

# Two cities are called twin, one capital is no city, one state is an island, and the shore has two heights.
FACTS = """
% An invented country.
country('usa', 1000000, 700).
state('north', 'no', 'twin', 500.0e+3, 100, 1, 'twin', 'big port', 'hamlet', 'hamlet').
state('south', 'so', 'seat', 300000, 300, 2, 'twin', 'twin', 'twin', 'twin').
state('far isle', 'fi', 'cove', 200000, 300, 3, 'cove', 'cove', 'cove', 'cove').
city('north', 'no', 'twin', 150000).
city('north', 'no', 'big port', 200000).
city('south', 'so', 'twin', 40000).
city('far isle', 'fi', 'cove', 200000).
border('north', 'no', ['south']).
border('south', 'so', ['north']).
border('far isle', 'fi', []).
river('long', 900, ['north', 'south', 'south']).
river('north', 750, ['north']).
lake('deep', 6000, ['south']).
mountain('north', 'no', 'spire', 3000).
highlow('north', 'no', 'mount spire', 3000, 'shore', 10).
highlow('south', 'so', 'knoll', 200, 'shore', 0).
road('1', ['north']).
"""


@pytest.fixture(scope="session")
def tiny_geobase():
    return Geobase.from_text(FACTS)
