// tiny-model FILE TYPE: writes a random llama of two layers, with a token for each byte. TYPE is f16 or q4_0.
// It answers in small letters only, so that its text can be printed.
#include <ggml.h>
#include <gguf.h>

#include <random>
#include <string>

#include "step.h"

constexpr int WIDTH = 128, HIDDEN = 256, LAYERS = 2, HEADS = 2, FIRST_BYTE = 3, TOKENS = FIRST_BYTE + 256;
enum TokenType : int32_t { UNKNOWN = 2, CONTROL = 3, BYTE = 6 };

void add_settings(gguf_context* file) {
  gguf_set_val_str(file, "general.architecture", "llama");
  gguf_set_val_u32(file, "llama.context_length", 256);
  gguf_set_val_u32(file, "llama.embedding_length", WIDTH);
  gguf_set_val_u32(file, "llama.block_count", LAYERS);
  gguf_set_val_u32(file, "llama.feed_forward_length", HIDDEN);
  gguf_set_val_u32(file, "llama.attention.head_count", HEADS);
  gguf_set_val_u32(file, "llama.attention.head_count_kv", HEADS);
  gguf_set_val_u32(file, "llama.rope.dimension_count", WIDTH / HEADS);
  gguf_set_val_f32(file, "llama.attention.layer_norm_rms_epsilon", 1e-5f);
}

void add_vocabulary(gguf_context* file) {
  static char bytes[256][8];
  std::vector<const char*> texts = {"<unk>", "<s>", "</s>"};
  std::vector<int32_t> types = {UNKNOWN, CONTROL, CONTROL};
  for (int byte = 0; byte < 256; byte++) {
    std::snprintf(bytes[byte], sizeof bytes[byte], "<0x%02X>", byte);
    texts.push_back(bytes[byte]);
    types.push_back(BYTE);
  }
  gguf_set_val_str(file, "tokenizer.ggml.model", "llama");
  gguf_set_arr_str(file, "tokenizer.ggml.tokens", texts.data(), TOKENS);
  gguf_set_arr_data(file, "tokenizer.ggml.token_type", GGUF_TYPE_INT32, types.data(), TOKENS);
}

struct Weights {
  gguf_context* file;
  ggml_type type;
  ggml_context* memory = ggml_init({.mem_size = 16 << 20, .mem_buffer = nullptr, .no_alloc = false});
  std::mt19937 random{1};

  void add(const std::string& name, ggml_type type, const std::vector<float>& values, int columns) {
    int rows = values.size() / columns;
    ggml_tensor* tensor = ggml_new_tensor_2d(memory, type, columns, rows);
    ggml_quantize_chunk(type, values.data(), tensor->data, 0, rows, columns, nullptr);
    gguf_add_tensor(file, ggml_set_name(tensor, (name + ".weight").c_str()));
  }

  // Even from -1 to 1, and then scaled so that a product is about as large as its input.
  std::vector<float> noise(int rows, int columns) {
    std::vector<float> values(rows * columns);
    for (float& value : values) value = (random() % 2001 / 1000.f - 1) * std::sqrt(3.f / columns);
    return values;
  }

  void add_matrix(const std::string& name, int rows, int columns) { add(name, type, noise(rows, columns), columns); }
  void add_norm(const std::string& name) { add(name, GGML_TYPE_F32, std::vector<float>(WIDTH, 1), WIDTH); }
};

int main(int count, char** words) {
  std::string type = count == 3 ? words[2] : "";
  if (type != "f16" && type != "q4_0") fail("usage: %s FILE f16|q4_0", words[0]);
  Weights weights{gguf_init_empty(), type == "f16" ? GGML_TYPE_F16 : GGML_TYPE_Q4_0};
  add_settings(weights.file);
  add_vocabulary(weights.file);

  std::vector<float> embeddings = weights.noise(TOKENS, WIDTH), output = weights.noise(TOKENS, WIDTH);
  for (int index = 0; index < TOKENS * WIDTH; index++) {
    int byte = index / WIDTH - FIRST_BYTE;
    embeddings[index] *= 4;
    output[index] *= byte >= 'a' && byte <= 'z' ? 4 : 0;
  }
  weights.add("token_embd", weights.type, embeddings, WIDTH);
  weights.add("output", weights.type, output, WIDTH);
  weights.add_norm("output_norm");
  for (int layer = 0; layer < LAYERS; layer++) {
    std::string block = "blk." + std::to_string(layer) + ".";
    for (const char* name : {"attn_norm", "ffn_norm"}) weights.add_norm(block + name);
    for (const char* name : {"attn_q", "attn_k", "attn_v", "attn_output"}) weights.add_matrix(block + name, WIDTH, WIDTH);
    for (const char* name : {"ffn_gate", "ffn_up"}) weights.add_matrix(block + name, HIDDEN, WIDTH);
    weights.add_matrix(block + "ffn_down", WIDTH, HIDDEN);
  }
  if (!gguf_write_to_file(weights.file, words[1], false)) fail("cannot write %s", words[1]);
}
