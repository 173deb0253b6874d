#!/bin/sh
# Makes the synthetic triplets that ape-en-de.toml names. Run it from the project's root.
set -eu
news=$MTLOOP_DATA/news/en-de/train
wiki=$MTLOOP_DATA/ape/wiki21-en-de/train
mtloop data select --source "$news.en.gz" --reference "$news.de.gz" --domain "$wiki.pe.gz" --top 8000 \
    --output work/selected
mtloop data synthesize --system transformer:beam=1 --source work/selected.src --reference work/selected.pe \
    --output work/translated
mtloop data filter --source work/translated.src --draft work/translated.mt --reference work/translated.pe \
    --like-draft "$wiki.mt.gz" --like-reference "$wiki.pe.gz" --output work/synthetic
