"""One round of the soak, whose long form is `scripts/bench soak`."""

import pytest
from bench.soak import bank_under_load, soak


@pytest.mark.jdks(17)
def test_every_command_on_a_server_under_load(jdk):
    with bank_under_load(jdk, accounts=2000, rest_ms=10) as bank:
        soak(bank, seconds=0, reports=1)
