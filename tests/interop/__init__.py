"""Tests that exchange tables with Java Paimon and pypaimon. Run `setup-peers` first."""

import pytest

pytest.register_assert_rewrite(f"{__name__}.checks")
