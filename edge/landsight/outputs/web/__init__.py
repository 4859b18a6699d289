"""The kiosk page, the owner's page and the HTTP API that they use."""
