pytest_plugins = ["tests.live.fixture"]
