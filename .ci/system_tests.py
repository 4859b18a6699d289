"""A pytest plugin for `.ci/systems`. It deselects the slow tests whose subject runs outside Landsight's Python."""

EXTERNAL_FIXTURES = {"browser", "home_assistant"}


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if EXTERNAL_FIXTURES & set(item.fixturenames)])
    items[:] = [item for item in items if not EXTERNAL_FIXTURES & set(item.fixturenames)]
