// logits BACKENDS MODEL: a model's logits with all layers on the GPU, against those on the CPU.
#include <ggml-backend.h>
#include <llama.h>

#include <algorithm>

#include "step.h"

// Some faults show only in a prompt that takes several batches.
constexpr int BATCH = 32, PROMPT = 2 * BATCH, GENERATED = 4;
// Of the largest logit. The two round their activations differently, while a wrong kernel misses by the whole value.
constexpr double TOLERANCE = 0.05;

// The logits after the prompt and after each further token. Where `tokens` ends, the likeliest is appended.
std::vector<float> logits_on(ggml_backend_dev_t gpu, const char* path, std::vector<llama_token>& tokens) {
  ggml_backend_dev_t devices[] = {gpu, nullptr};
  llama_model_params model_settings = llama_model_default_params();
  model_settings.devices = devices;
  model_settings.n_gpu_layers = gpu ? 999 : 0;
  llama_model* model = llama_model_load_from_file(path, model_settings);
  if (!model) fail("llama.cpp cannot load %s", path);

  llama_context_params settings = llama_context_default_params();
  settings.n_ctx = 256;
  settings.n_batch = PROMPT;
  settings.n_ubatch = BATCH;
  settings.n_threads = settings.n_threads_batch = 1;
  llama_context* context = llama_init_from_model(model, settings);
  if (!context) fail("llama.cpp cannot make a context for %s", path);

  std::vector<float> all;
  int vocabulary = llama_vocab_n_tokens(llama_model_get_vocab(model));
  for (int start = 0, end = PROMPT; end <= PROMPT + GENERATED; start = end++) {
    if (int status = llama_decode(context, llama_batch_get_one(&tokens[start], end - start))) fail("llama_decode: status %d", status);
    const float* logits = llama_get_logits_ith(context, -1);
    all.insert(all.end(), logits, logits + vocabulary);
    if (end == int(tokens.size())) tokens.push_back(std::max_element(logits, logits + vocabulary) - logits);
  }
  llama_free(context);
  llama_model_free(model);
  return all;
}

int main(int count, char** words) {
  if (count != 3) fail("usage: %s BACKENDS MODEL", words[0]);
  ggml_backend_load_all_from_path(words[1]);
  llama_backend_init();
  // Left to itself, llama.cpp would go on with the CPU alone.
  ggml_backend_dev_t gpu = ggml_backend_dev_by_name("ROCm0");
  if (!gpu) fail("llama.cpp's HIP backend in %s does not load, or finds no GPU", words[1]);

  std::vector<llama_token> tokens(PROMPT);
  for (int index = 0; index < PROMPT; index++) tokens[index] = 3 + index * 37 % 256;
  std::vector<float> expected = logits_on(nullptr, words[2], tokens);
  float largest = *std::max_element(expected.begin(), expected.end());
  return compare(logits_on(gpu, words[2], tokens), expected, TOLERANCE * largest);
}
