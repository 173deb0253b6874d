"""`adapt=true`: a search is drawn towards accepted translations of similar sources, with no training."""
