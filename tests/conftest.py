import os

import pytest
from hypothesis import settings

# Isolates the tests from the developer's settings and index.
os.environ["LANDSIGHT_SETTINGS"] = os.devnull
os.environ.pop("LANDSIGHT_INDEX", None)
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

pytest.register_assert_rewrite("support")
pytest_plugins = ["support.device_fixtures", "support.index_fixtures", "support.mqtt_fixtures", "support.web_fixtures"]
