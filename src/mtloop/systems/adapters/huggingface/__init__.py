"""Models in the Hugging Face layout, run by the kinds `transformers` and `ctranslate2`."""
