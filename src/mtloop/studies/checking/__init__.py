"""The forecast of time, set beside people's clock."""
