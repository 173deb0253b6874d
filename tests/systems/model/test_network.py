import torch
from support.tiny import random_network, word_vocabulary

from mtloop.systems.model.network import reshaped


def test_untied_tables_keep_their_roles_when_a_second_source_is_added():
    network = random_network(word_vocabulary(["a", "b"]), 0, tied_embeddings=False)
    grown = reshaped(network, network.shape.model_copy(update={"sources": 2}))
    for table, role in zip(grown.embeddings, (0, 0, 1, 2), strict=True):
        assert torch.equal(table.weight, network.embeddings[role].weight)
