# Kyojin's Python dependencies beside torch, which brings Triton.
# v1.3 does not declare aiohttp and jinja2, which the servers need.
[
  "aiohttp"
  "huggingface-hub"
  "jinja2"
  "llguidance"
  "marisa-trie"
  "ninja"
  "numpy"
  "pillow"
  "pydantic"
  "pyyaml"
  "rich"
  "safetensors"
  "tokenizers"
  "typing-extensions"
]
