#include "core/io/proto/field_paths.h"

#include <cassert>
#include <optional>
#include <string>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_split.h>

#include "core/ir/op/attributes.h"
#include "proto/module.pb.h"

namespace hloscope {
namespace {

struct Row {
  absl::string_view key;
  absl::string_view path;
  std::optional<Opcode> only_for;
};

// The first row that applies holds. A key with no row has the same name on the wire.
constexpr Row kRows[] = {
    {"number", "parameter_number"},
    {"index", "tuple_index"},
    {"iota_dimension", "dimensions"},
    {"inferred_dimension", "dimensions"},
    {"direction", "comparison_direction"},
    {"type", "comparison_type"},
    {"kind", "fusion_kind"},
    {"convolution_kind", "conv_kind"},
    {"schedule", "custom_call_schedule"},
    {"api_version", "custom_call_api_version"},
    {"algorithm", "rng_algorithm", Opcode::kRngBitGenerator},
    {"algorithm", "precision_config.algorithm"},
    {"slice_sizes", "gather_slice_sizes"},
    {"lower", "cholesky_options.lower", Opcode::kCholesky},
    {"lhs_batch_dims", "dot_dimension_numbers.lhs_batch_dimensions"},
    {"rhs_batch_dims", "dot_dimension_numbers.rhs_batch_dimensions"},
    {"lhs_contracting_dims", "dot_dimension_numbers.lhs_contracting_dimensions"},
    {"rhs_contracting_dims", "dot_dimension_numbers.rhs_contracting_dimensions"},
    {"lhs_ragged_dims", "lhs_ragged_dimensions"},
    {"rhs_group_dims", "rhs_group_dimensions"},
};

// The message in which some opcodes keep most of their fields.
const char* OwnMessageOf(Opcode opcode) {
  if (opcode == Opcode::kGather) return "gather_dimension_numbers";
  if (opcode == Opcode::kScatter) return "scatter_dimension_numbers";
  if (opcode == Opcode::kRaggedDot) return "ragged_dot_dimension_numbers";
  return opcode == Opcode::kTriangularSolve ? "triangular_solve_options" : "";
}

FieldPath Resolve(Opcode opcode, absl::string_view key) {
  absl::string_view dotted = key;
  for (const Row& row : kRows) {
    if (row.key != key || row.only_for.value_or(opcode) != opcode) continue;
    dotted = row.path;
    break;
  }
  const std::vector<std::string> names = absl::StrSplit(dotted, '.');
  FieldPath path{.first_value = key == "distribution" || key == "transpose_a"};
  const google::protobuf::Descriptor* message = wire::HloInstructionProto::descriptor();
  const auto* own = message->FindFieldByName(OwnMessageOf(opcode));
  if (own != nullptr && own->message_type()->FindFieldByName(names[0]) != nullptr) path.field = own;
  for (const std::string& name : names) {
    if (path.field != nullptr) {
      path.parents.push_back(path.field);
      message = path.field->message_type();
    }
    path.field = message->FindFieldByName(name);
  }
  return path;
}

}  // namespace

const FieldPath& FieldPath::Of(Opcode opcode, absl::string_view key) {
  static const auto kPaths = [] {
    absl::flat_hash_map<std::pair<Opcode, absl::string_view>, FieldPath> paths;
    std::vector<MutableField> fields;
    for (const OpcodeInfo& info : AllOpcodes()) {
      Attributes::Blank(info.opcode, fields);
      for (const MutableField& field : fields) {
        paths[{info.opcode, field.key}] = Resolve(info.opcode, field.key);
      }
    }
    return paths;
  }();
  const FieldPath& path = kPaths.at({opcode, key});
  assert(path.field != nullptr);
  return path;
}

const google::protobuf::Message& FieldPath::In(const google::protobuf::Message& instruction) const {
  const google::protobuf::Message* message = &instruction;
  for (const auto* parent : parents)
    message = &message->GetReflection()->GetMessage(*message, parent);
  return *message;
}

google::protobuf::Message* FieldPath::In(google::protobuf::Message* instruction) const {
  google::protobuf::Message* message = instruction;
  for (const auto* parent : parents)
    message = message->GetReflection()->MutableMessage(message, parent);
  return message;
}

}  // namespace hloscope
