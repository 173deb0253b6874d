"""The model of a person's time: what is counted, the rates, the forecast, and how the rates are fitted."""
