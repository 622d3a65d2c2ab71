"""Convert SmolLM2's bf16 safetensors to a Q8_0 GGUF file: to_gguf.py MODEL_DIR OUT.gguf"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np

src, out = Path(sys.argv[1]), sys.argv[2]
c = json.loads((src / "config.json").read_text())
heads, kv = c["num_attention_heads"], c["num_key_value_heads"]
w = gguf.GGUFWriter(out, "llama")
w.add_name(src.name)
w.add_block_count(c["num_hidden_layers"])
w.add_context_length(c["max_position_embeddings"])
w.add_embedding_length(c["hidden_size"])
w.add_feed_forward_length(c["intermediate_size"])
w.add_head_count(heads)
w.add_head_count_kv(kv)
w.add_rope_freq_base(c["rope_theta"])
w.add_rope_dimension_count(c["hidden_size"] // heads)
w.add_layer_norm_rms_eps(c["rms_norm_eps"])
w.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)

tok = json.loads((src / "tokenizer.json").read_text(encoding="utf-8"))
vocab = sorted(tok["model"]["vocab"], key=tok["model"]["vocab"].get)
special = {t["content"] for t in tok["added_tokens"] if t["special"]}
w.add_tokenizer_model("gpt2")
w.add_tokenizer_pre("smollm")
w.add_token_list(vocab)
w.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in vocab])
gguf.SpecialVocab(src, load_merges=True).add_to_gguf(w)
w.add_add_bos_token(False)

raw = np.memmap(src / "model.safetensors", dtype=np.uint8, mode="r")
n = int.from_bytes(raw[:8].tobytes(), "little")
header = json.loads(raw[8 : 8 + n].tobytes())
header.pop("__metadata__", None)
names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, c["num_hidden_layers"])
for name, t in header.items():
    assert t["dtype"] == "BF16", t
    a, b = (8 + n + o for o in t["data_offsets"])
    x = (np.array(raw[a:b]).view("<u2").astype(np.uint32) << 16).view(np.float32).reshape(t["shape"])
    if h := heads if "q_proj" in name else kv if "k_proj" in name else 0:  # HF -> llama.cpp rotary layout
        x = x.reshape(h, 2, -1, x.shape[1]).swapaxes(1, 2).reshape(x.shape)
    q = gguf.GGMLQuantizationType.Q8_0 if x.ndim == 2 else gguf.GGMLQuantizationType.F32
    w.add_tensor(names.get_name(name, try_suffixes=(".weight",)), gguf.quantize(x, q), raw_dtype=q)
w.write_header_to_file()
w.write_kv_data_to_file()
w.write_tensors_to_file()
w.close()
