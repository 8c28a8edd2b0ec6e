#include "core/io/text/printer.h"

#include <optional>
#include <utility>
#include <variant>

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "core/io/text/annotation_spellings.h"
#include "core/io/text/callee_keys.h"
#include "core/io/text/value_printer.h"

namespace hloscope {
namespace {

bool IsTooLarge(const Literal& literal, const PrintOptions& options) {
  if (options.max_literal_elements < 0) return false;
  int64_t count = 0;
  literal.shape().ForEachLeaf(
      [&](const ShapeIndex&, const Shape& leaf) { count += leaf.element_count(); });
  return count > options.max_literal_elements;
}

void AddFields(const HloInstruction& instruction, const PrintOptions& options,
               std::vector<KeyValue>& pairs) {
  for (const Field& field : instruction.attributes().PrintedFields()) {
    if (field.presence == Presence::kPositional) continue;
    const auto* literal = std::get_if<const std::optional<Literal>*>(&field.value);
    pairs.push_back({std::string(field.key), literal != nullptr && IsTooLarge(***literal, options)
                                                 ? (**literal)->shape().ToString() + " {...}"
                                                 : PrintField(field)});
  }
}

void AddCallees(const HloInstruction& instruction, std::vector<KeyValue>& pairs) {
  const auto callees = KnownCallees(instruction);
  const CalleeKeys keys = CalleeKeysOf(instruction.opcode());
  const bool has_predicate = instruction.opcode() == Opcode::kConditional && callees.size() == 2 &&
                             instruction.operand_count() > 0 &&
                             instruction.operand(0)->shape().element_type() == ElementType::kPred;
  if (keys.list.empty() || has_predicate) {
    for (size_t i = 0; i < callees.size() && i < keys.single.size(); ++i) {
      pairs.push_back({std::string(keys.single[i]), callees[i]->Ref()});
    }
  } else if (!callees.empty() || instruction.opcode() == Opcode::kConditional) {
    pairs.push_back({std::string(keys.list), "{" + JoinRefs(callees) + "}"});
  }
}

void AppendInstruction(std::string& out, const HloInstruction& instruction,
                       const PrintOptions& options) {
  absl::StrAppend(&out, instruction.is_root() ? "ROOT %" : "%", instruction.name(), " = ");
  instruction.shape().AppendTo(out);
  absl::StrAppend(&out, " ", instruction.opcode_spelling(), "(");
  if (instruction.opcode() == Opcode::kParameter) {
    absl::StrAppend(&out, instruction.parameter_number());
  } else if (instruction.opcode() == Opcode::kConstant) {
    if (instruction.IsElidedConstant() || IsTooLarge(*instruction.literal(), options)) {
      out += "{...}";
    } else {
      AppendLiteral(out, *instruction.literal(), /*with_shapes=*/false);
    }
  }
  for (int64_t i = 0; i < instruction.operand_count(); ++i) {
    if (i > 0) out += ", ";
    if (i > 0 && i % 5 == 0) absl::StrAppend(&out, "/*index=", i, "*/");
    absl::StrAppend(&out, "%", instruction.operand(i)->name());
  }
  out += ')';
  for (const auto& [key, value] : PrintAttributes(instruction, options)) {
    absl::StrAppend(&out, ", ", key, "=", value);
  }
}

void AppendStackFrames(std::string& out, const StackFrameIndex& index) {
  const auto append_table = [&](absl::string_view title, const auto& rows, const auto& print_row) {
    absl::StrAppend(&out, title, "\n");
    for (size_t i = 0; i < rows.size(); ++i) {
      absl::StrAppend(&out, i + 1, " ", print_row(rows[i]), "\n");
    }
    out += '\n';
  };
  append_table("FileNames", index.file_names, PrintString);
  append_table("FunctionNames", index.function_names, PrintString);
  append_table("FileLocations", index.locations, [](const StackFrameIndex::Location& at) {
    return absl::StrFormat(
        "{file_name_id=%d function_name_id=%d line=%d end_line=%d column=%d end_column=%d}",
        at.file_name_id, at.function_name_id, at.line, at.end_line, at.column, at.end_column);
  });
  append_table("StackFrames", index.frames, [](const StackFrameIndex::Frame& frame) {
    return absl::StrFormat("{file_location_id=%d parent_frame_id=%d}", frame.location_id,
                           int64_t{frame.parent_frame_id} + 1);
  });
  out += '\n';
}

void AppendAlias(std::string* out, const InputOutputAlias& alias) {
  absl::StrAppend(out, Braced(alias.output_index), ": (", alias.parameter, ", ",
                  Braced(alias.parameter_index),
                  alias.must_alias ? ", must-alias)" : ", may-alias)");
}

void AppendDonor(std::string* out, const BufferDonor& donor) {
  absl::StrAppend(out, "(", donor.parameter, ", ", Braced(donor.parameter_index), ")");
}

}  // namespace

std::vector<KeyValue> PrintAttributes(const HloInstruction& instruction,
                                      const PrintOptions& options) {
  std::vector<KeyValue> pairs;
  const auto add = [&](const char* key, std::string value) {
    if (!value.empty()) pairs.push_back({key, std::move(value)});
  };
  const Annotations& annotations = instruction.annotations();
  AddFields(instruction, options, pairs);
  AddCallees(instruction, pairs);
  for (const KeyValue& unknown : annotations.unknown) {
    if (!absl::StartsWith(unknown.key, kUnknownMetadataPrefix)) pairs.push_back(unknown);
  }
  if (annotations.sharding) add("sharding", PrintSharding(*annotations.sharding));
  if (!annotations.frontend_attributes.empty()) {
    add("frontend_attributes", PrintFrontendAttributes(annotations.frontend_attributes));
  }
  if (!instruction.control_predecessors().empty()) {
    add("control-predecessors", "{" + JoinRefs(instruction.control_predecessors()) + "}");
  }
  if (options.metadata) {
    add("statistics", annotations.statistics);
    add("origin", annotations.origin);
    add("metadata", PrintMetadata(annotations.metadata, annotations.unknown));
  }
  if (!annotations.backend_config.empty()) {
    add("backend_config", PrintStringOrDict(annotations.backend_config));
  }
  return pairs;
}

std::string PrintInstruction(const HloInstruction& instruction, const PrintOptions& options) {
  std::string out;
  AppendInstruction(out, instruction, options);
  return out;
}

std::string PrintComputationHeader(const HloComputation& computation) {
  std::string out =
      absl::StrCat(computation.is_entry() ? "ENTRY %" : "%", computation.name(), " (");
  for (const HloInstruction* parameter : computation.parameters()) {
    absl::StrAppend(&out, parameter == computation.parameter(0) ? "" : ", ", parameter->name(),
                    ": ");
    parameter->shape().AppendTo(out, /*with_layout=*/false);
  }
  out += ") -> ";
  computation.root()->shape().AppendTo(out, /*with_layout=*/false);
  return out + " {";
}

std::vector<KeyValue> PrintHeaderAttributes(const ModuleHeader& header) {
  std::vector<KeyValue> pairs;
  if (header.is_scheduled) pairs.push_back({"is_scheduled", "true"});
  if (!header.input_output_aliases.empty()) {
    pairs.push_back({"input_output_alias",
                     "{ " + absl::StrJoin(header.input_output_aliases, ", ", AppendAlias) + " }"});
  }
  if (!header.buffer_donors.empty()) {
    pairs.push_back(
        {"buffer_donor", "{ " + absl::StrJoin(header.buffer_donors, ", ", AppendDonor) + " }"});
  }
  if (header.alias_passthrough_params) pairs.push_back({"alias_passthrough_params", "true"});
  pairs.push_back({"entry_computation_layout", "{" + header.entry_layout.ToString() + "}"});
  const auto add_flags = [&](const char* key, const std::vector<bool>& flags) {
    if (flags.size() > 1 || (flags.size() == 1 && flags[0]))
      pairs.push_back({key, PrintBools(flags)});
  };
  add_flags("allow_spmd_sharding_propagation_to_parameters", header.spmd_propagation_to_parameters);
  add_flags("allow_spmd_sharding_propagation_to_output", header.spmd_propagation_to_output);
  if (header.replica_count != 1) {
    pairs.push_back({"replica_count", absl::StrCat(header.replica_count)});
  }
  if (header.num_partitions != 1) {
    pairs.push_back({"num_partitions", absl::StrCat(header.num_partitions)});
  }
  if (!header.frontend_attributes.empty()) {
    pairs.push_back({"frontend_attributes", PrintFrontendAttributes(header.frontend_attributes)});
  }
  pairs.insert(pairs.end(), header.other_attributes.begin(), header.other_attributes.end());
  return pairs;
}

std::string PrintModuleHeader(const HloModule& module) {
  std::string out = "HloModule " + module.name();
  for (const auto& [key, value] : PrintHeaderAttributes(module.header())) {
    absl::StrAppend(&out, ", ", key, "=", value);
  }
  return out;
}

std::string PrintModule(const HloModule& module, const PrintOptions& options) {
  std::string out = PrintModuleHeader(module) + "\n\n";
  if (options.metadata && module.header().stack_frames != nullptr) {
    AppendStackFrames(out, *module.header().stack_frames);
  }
  absl::string_view gap;
  for (const HloComputation* computation : module.computations()) {
    absl::StrAppend(&out, std::exchange(gap, "\n"), PrintComputationHeader(*computation), "\n");
    for (const HloInstruction* instruction : computation->instructions()) {
      out += "  ";
      AppendInstruction(out, *instruction, options);
      out += '\n';
    }
    out += '}';
    if (computation->execution_thread() != "main") {
      absl::StrAppend(&out, ", execution_thread=", PrintString(computation->execution_thread()));
    }
    out += '\n';
  }
  return out;
}

}  // namespace hloscope
