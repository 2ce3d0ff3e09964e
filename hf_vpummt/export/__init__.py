"""A model in a folder to hand over: for CTranslate2, or for Transformers with its backbones."""
