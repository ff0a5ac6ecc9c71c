// Models by name, and from Hugging Face's configurations.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/process.h"
#include "tests/support/scenario_text.h"

namespace fabricsim::testing {
namespace {

using ::testing::HasSubstr;

std::string job_of_model(const std::string& model) {
  return fmt::format("fabric: {{servers: 1}}\njobs: [{{teraflops: 400, model: {}}}]", model);
}

traffic::ModelShape shape_of(const std::string& model, const Sets& sets = {}) {
  return scenario(job_of_model(model), sets).jobs.at(0).model.model;
}

// The counts of the released weights. GPT-3's is from table D.1 of its paper, and DeepSeek-V3's
// from its model card.
TEST(Models, EachHasItsPublishedParameters) {
  for (const auto& [name, published] : {std::pair{"gpt3-175b", 174.6e9},
                                        {"llama3-8b", 8'030'261'248},
                                        {"llama3-70b", 70'553'706'496},
                                        {"llama3-405b", 405'853'388'800},
                                        {"mixtral-8x7b", 46'702'792'704},
                                        {"qwen3-235b", 235'093'634'560},
                                        {"deepseek-v3", 671e9}}) {
    EXPECT_NEAR(shape_of(name).parameters() / published, 1, 0.001) << name;
  }
  EXPECT_NEAR(shape_of("mixtral-8x7b").active_parameters(), 12.9e9, 0.05e9);
  EXPECT_NEAR(shape_of("qwen3-235b").active_parameters(), 22e9, 0.5e9);
}

// num_floating_point_operations() in Megatron-LM's training/training.py, for one token.
double megatron_flops(const traffic::ModelShape& model) {
  const auto real = [](std::optional<std::int64_t> count) {
    return static_cast<double>(count.value_or(0));
  };
  const double hidden = real(model.hidden);
  const double heads = real(model.heads);
  const double head = model.head_size ? real(model.head_size) : hidden / heads;
  const double layers = real(model.layers);
  const double dense = model.experts > 1 ? real(model.dense_layers) : layers;
  const double ffn = real(model.ffn.value_or(4 * model.hidden));
  const double widths = (dense * (model.dense_ffn ? real(model.dense_ffn) : ffn)) +
                        ((layers - dense) * ffn * real(model.top_k + model.shared_experts));
  double attention = 12 * hidden * head * heads *
                     (1 + (real(model.kv_heads ? model.kv_heads : model.heads) / heads) +
                      (real(model.sequence) / hidden / 2));
  if (model.latent_kv) {
    const double rope = real(model.latent_rope);
    attention =
        6 * ((real(model.latent_query) * (hidden + (heads * (head + rope)) + 1)) +
             (real(model.latent_kv) * (hidden + (heads * 2 * head) + 1)) + (hidden * rope) +
             (heads * head * hidden) + (real(model.sequence) * heads * (head + rope + head) / 2));
  }
  return (12 * hidden * widths * (model.gated ? 1.5 : 1)) + (layers * attention) +
         (6 * hidden * real(model.vocabulary));
}

TEST(Models, EachHasMegatronsFlops) {
  for (const char* name : {"gpt3-175b", "llama3-8b", "llama3-70b", "llama3-405b", "mixtral-8x7b",
                           "qwen3-235b", "deepseek-v3"}) {
    EXPECT_NEAR(shape_of(name).flops_per_token() / megatron_flops(shape_of(name)), 1, 0.01) << name;
  }
}

TEST(Models, KeysBesideANameOrSetLaterReplaceItsOwn) {
  EXPECT_EQ(shape_of("{preset: Llama3-70B, layers: 4}").layers, 4);
  for (const char* set : {"jobs.0.model.layers=4", "jobs.0.model={layers: 4}"}) {
    EXPECT_EQ(shape_of("llama3-70b", {set}).layers, 4);
    EXPECT_EQ(shape_of("llama3-70b", {set}).hidden, 8192);
  }
  EXPECT_EQ(shape_of("llama3-70b", {"jobs.0.model=llama3-8b"}).hidden, 4096);
  EXPECT_THAT(refusal(job_of_model("llama4")), HasSubstr("llama3-405b"));
  EXPECT_THAT(refusal(job_of_model("{layers: 2, hidden: 8, sequence: 8}"),
                      {"jobs.0.model.preset=llama3-8b"}),
              HasSubstr("would be hidden by the shape at test.yaml:2"));
}

class ModelFiles : public ::testing::Test {
 protected:
  [[nodiscard]] std::string model_of(const std::string& text, const std::string& keys = "") const {
    folder_.write("config.json", text);
    return fmt::format("{{file: {}, {}}}", (folder_.path() / "config.json").string(), keys);
  }

 private:
  Scratch folder_;
};

const std::string kMistralKeys =
    R"("hidden_size": 4096, "intermediate_size": 14336, "num_attention_heads": 32,
"num_hidden_layers": 32, "num_key_value_heads": 8, "max_position_embeddings": 32768)";

TEST_F(ModelFiles, AConfigurationGivesTheShapeOfTheSameModelByName) {
  for (
      const auto& [name, keys] : std::vector<std::pair<std::string, std::string>>{
          {"llama3-8b", kMistralKeys + R"(, "model_type": "llama", "vocab_size": 128256,
"rope_scaling": {"original_max_position_embeddings": 8192})"},
          {"mixtral-8x7b",
           kMistralKeys + R"(, "model_type": "mixtral", "vocab_size": 32000, "sliding_window": null,
"num_local_experts": 8, "num_experts_per_tok": 2)"},
          {"qwen3-235b",
           R"("model_type": "qwen3_moe", "hidden_size": 4096, "head_dim": 128, "num_attention_heads": 64,
"num_key_value_heads": 4, "num_hidden_layers": 94, "num_experts": 128, "num_experts_per_tok": 8, "mlp_only_layers": [],
"moe_intermediate_size": 1536, "intermediate_size": 12288, "vocab_size": 151936)"},
          {"deepseek-v3",
           R"("model_type": "deepseek_v3", "hidden_size": 7168, "num_attention_heads": 128,
"num_hidden_layers": 61, "kv_lora_rank": 512, "q_lora_rank": 1536, "qk_nope_head_dim": 128, "qk_rope_head_dim": 64,
"v_head_dim": 128, "n_routed_experts": 256, "n_shared_experts": 1, "num_experts_per_tok": 8, "n_group": 8,
"topk_group": 4, "first_k_dense_replace": 3, "moe_intermediate_size": 2048, "intermediate_size": 18432,
"vocab_size": 129280)"}}) {
    const traffic::ModelShape named = shape_of(name);
    const traffic::ModelShape read =
        shape_of(model_of("{\r\n\t" + keys + "\r\n}", name == "llama3-8b" ? "" : "sequence: 4096"));
    EXPECT_EQ(read.parameters(), named.parameters()) << name;
    EXPECT_EQ(read.flops_per_token(), named.flops_per_token()) << name;
    EXPECT_EQ(read.route_limit, named.route_limit) << name;
  }
}

TEST_F(ModelFiles, WhatCannotBeMappedIsRefusedByName) {
  const auto refused = [&](const std::string& keys, const std::string& own = "") {
    return refusal(job_of_model(model_of("{" + kMistralKeys + ",\n" + keys + "}", own)));
  };
  EXPECT_THAT(refused(R"("model_type": "mamba")"),
              HasSubstr("config.json:3: model_type: the architecture 'mamba' cannot be mapped"));
  EXPECT_THAT(refused(R"("model_type": "llama")"), HasSubstr("vocab_size: is missing"));
  EXPECT_THAT(refused(R"("model_type": "llama", "vocab_size": "many")"),
              HasSubstr("config.json:3: vocab_size"));
  EXPECT_THAT(refused(R"("model_type": "mistral", "vocab_size": 9, "sliding_window": 4096)",
                      "sequence: 8192"),
              HasSubstr("sliding_window"));
}

TEST_F(ModelFiles, AFileMayHaveOurOwnKeys) {
  EXPECT_EQ(shape_of(model_of("layers: 3\nhidden: 8\nsequence: 16")).sequence, 16);
  EXPECT_THAT(refusal(job_of_model(model_of("layers: 3\nhiden: 8"))), HasSubstr("config.json:2"));
}

}  // namespace
}  // namespace fabricsim::testing
