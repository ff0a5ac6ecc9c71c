// The names and their defaults are those of the configuration classes in Transformers.
#include "scenarios/schema/hugging_face.h"

#include <fmt/format.h>

#include <optional>

#include "scenarios/schema/key_table.h"
#include "scenarios/schema/traffic_parsers.h"
#include "sim/base/text_file.h"

namespace fabricsim::scenarios {
namespace {

enum class Family : std::uint8_t { llama, mistral, mixtral, qwen2, qwen3, qwen_moe, deepseek };

ValueParser<Family> family_parser() {
  using enum Family;
  return one_of<Family>({{"llama", llama},
                         {"mistral", mistral},
                         {"mixtral", mixtral},
                         {"qwen2", qwen2},
                         {"qwen3", qwen3},
                         {"qwen2_moe", qwen_moe},
                         {"qwen3_moe", qwen_moe},
                         {"deepseek", deepseek},
                         {"deepseek_v2", deepseek},
                         {"deepseek_v3", deepseek}});
}

class ConfigReader {
 public:
  ConfigReader(const Value& config, const Value& own_keys, std::vector<std::string>& notes)
      : config_{config}, own_keys_{own_keys}, notes_{notes} {
    keys_.kind = Value::Kind::map;
    keys_.origin = config.origin;
  }

  Value read() && {
    using enum Family;
    const Family family = find_family();
    copy("layers", "num_hidden_layers");
    copy("hidden", "hidden_size");
    copy("vocabulary", "vocab_size");
    put("gated", "true", "model_type");
    put("tied_embeddings", is_true("tie_word_embeddings") ? "true" : "false", "model_type");
    read_attention(family);
    read_sequence(family);
    if (family == mixtral) {
      copy("experts", "num_local_experts");
      copy("top_k", "num_experts_per_tok");
    }
    if (family == qwen_moe) {
      read_qwen_experts();
    } else if (family == deepseek && has("n_routed_experts")) {
      read_deepseek_experts();
    } else {
      copy("ffn", "intermediate_size");
    }
    return std::move(keys_);
  }

 private:
  // A null counts as missing.
  [[nodiscard]] bool has(std::string_view name) const {
    const Value* const value = config_.find(name);
    return value != nullptr && value->kind != Value::Kind::empty;
  }

  [[noreturn]] void reject(std::string_view name, std::string_view why) const {
    refuse(has(name) ? config_.find(name)->origin : config_.origin, name, why);
  }

  template <class T>
  [[nodiscard]] T required(std::string_view name, const ValueParser<T>& parser) const {
    if (!has(name)) reject(name, "is missing");
    return read_as(parser, *config_.find(name), name);
  }

  [[nodiscard]] std::int64_t count(std::string_view name) const {
    return required(name, positive_integer());
  }
  [[nodiscard]] std::int64_t count_or(std::string_view name, std::int64_t fallback) const {
    return has(name) ? required(name, count_from_zero()) : fallback;
  }
  [[nodiscard]] bool is_true(std::string_view name) const {
    return has(name) && required(name, flag());
  }

  // Sets one of our keys. An error in it will point at the line of `name`.
  void put(std::string_view key, const auto& value, std::string_view name) {
    keys_.put(key, Value::scalar(fmt::format("{}", value), config_.find(name)->origin));
  }
  void copy(std::string_view key, std::string_view name) { put(key, count(name), name); }
  void copy_if_given(std::string_view key, std::string_view name) {
    if (has(name)) put(key, count_or(name, 0), name);
  }
  void note(std::string_view text) {
    notes_.push_back(fmt::format("{}: {}", *config_.origin.source, text));
  }

  [[nodiscard]] Family find_family() const {
    if (!has("model_type")) {
      reject("model_type",
             "is missing; expected a Hugging Face config.json, or a YAML file with layers, hidden "
             "and a model's other keys");
    }
    try {
      return family_parser().read(*config_.find("model_type"));
    } catch (const BadValue&) {
      reject("model_type",
             fmt::format("the architecture {} cannot be mapped; give its shape by the keys under "
                         "model, or use one of: {}",
                         excerpt(config_.find("model_type")->text), family_parser().description));
    }
  }

  void read_attention(Family family) {
    copy("heads", "num_attention_heads");
    if (has("kv_lora_rank")) {
      copy("latent.kv", "kv_lora_rank");
      copy_if_given("latent.query", "q_lora_rank");
      copy("latent.rope", "qk_rope_head_dim");
      copy("head_size", "v_head_dim");
      if (count("qk_nope_head_dim") != count("v_head_dim")) {
        reject("qk_nope_head_dim", "cannot be mapped unless it equals v_head_dim");
      }
      return;
    }
    // Where these are missing, the other families take the figures of one of their models.
    if (has("num_key_value_heads") || (family != Family::llama && family != Family::deepseek)) {
      copy("kv_heads", "num_key_value_heads");
    }
    if (has("head_dim") || family == Family::qwen3) copy("head_size", "head_dim");
  }

  // A configuration gives the longest sequence, and not the one that the model is trained on.
  void read_sequence(Family family) {
    const bool has_window =
        has("sliding_window") &&
        (family == Family::mistral || family == Family::mixtral || is_true("use_sliding_window"));
    if (const Value* const own = own_keys_.find("sequence")) {
      if (has_window &&
          read_as(positive_integer(), *own, "model.sequence") > count("sliding_window")) {
        reject("sliding_window",
               "attention within a window cannot be mapped; give a model.sequence that is no "
               "longer than it");
      }
      return;
    }
    std::string_view name = "max_position_embeddings";
    for (const std::string_view before_scaling :
         {"rope_scaling.original_max_position_embeddings",
          "rope_parameters.original_max_position_embeddings"}) {
      if (has(before_scaling)) name = before_scaling;
    }
    if (has_window && count("sliding_window") < count(name)) name = "sliding_window";
    copy("sequence", name);
    note(fmt::format(
        "a sequence has {} tokens, from {}; give model.sequence if you train on another length",
        count(name), name));
  }

  void read_qwen_experts() {
    copy("experts", has("num_local_experts") ? "num_local_experts" : "num_experts");
    copy("top_k", "num_experts_per_tok");
    copy("ffn", "moe_intermediate_size");
    if (count_or("decoder_sparse_step", 1) != 1) {
      reject("decoder_sparse_step", "cannot be mapped unless it is 1");
    }
    if (has("mlp_only_layers") && !config_.find("mlp_only_layers")->children.empty()) {
      const std::vector<std::int64_t> dense =
          required("mlp_only_layers", list_of(count_from_zero()));
      for (std::int64_t layer = 0; layer < std::ssize(dense); ++layer) {
        if (dense[layer] != layer) {
          reject("mlp_only_layers", "cannot be mapped unless it lists the first layers, in order");
        }
      }
      put("dense_layers", dense.size(), "mlp_only_layers");
      copy("dense_ffn", "intermediate_size");
    }
    constexpr std::string_view kShared = "shared_expert_intermediate_size";
    const std::int64_t shared = count_or(kShared, 0);
    if (shared % count("moe_intermediate_size") != 0) {
      reject(kShared, "cannot be mapped unless it is a multiple of moe_intermediate_size");
    }
    if (shared > 0) put("shared_experts", shared / count("moe_intermediate_size"), kShared);
  }

  void read_deepseek_experts() {
    copy("experts", "n_routed_experts");
    copy("top_k", "num_experts_per_tok");
    copy("ffn", "moe_intermediate_size");
    copy("dense_ffn", "intermediate_size");
    put("dense_layers", required("first_k_dense_replace", count_from_zero()),
        "first_k_dense_replace");
    copy_if_given("shared_experts", "n_shared_experts");
    copy_if_given("expert_interval", "moe_layer_freq");
    const bool is_greedy = has("topk_method") && config_.find("topk_method")->text == "greedy";
    if (!is_greedy && count_or("topk_group", 1) < count_or("n_group", 1)) {
      copy("route_limit", "topk_group");
      if (own_keys_.find("dispatch_size") == nullptr) {
        note(
            "tokens are dispatched with model.activation_size; for FP8, give model.dispatch_size: "
            "1B");
      }
    }
    if (count_or("num_nextn_predict_layers", 0) > 0) {
      note("the layers for multi-token prediction are left out");
    }
  }

  const Value& config_;
  const Value& own_keys_;
  std::vector<std::string>& notes_;
  Value keys_;
};

}  // namespace

Value from_hugging_face(const Value& config, const Value& own_keys,
                        std::vector<std::string>& notes) {
  return ConfigReader{config, own_keys, notes}.read();
}

}  // namespace fabricsim::scenarios
