"""Models that other libraries run: transformers and CTranslate2."""
