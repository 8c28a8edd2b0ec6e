#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <google/protobuf/text_format.h>

#include "core/base/wording.h"
#include "core/io/proto/annotation_proto.h"
#include "core/io/proto/attribute_proto.h"
#include "core/io/proto/hlo_proto.h"
#include "core/io/proto/kept_fields.h"
#include "core/io/proto/utf8.h"
#include "core/io/proto/value_proto.h"
#include "core/io/text/callee_keys.h"
#include "core/io/text/printer.h"
#include "core/io/text/scanner.h"
#include "core/ir/name_uniquer.h"

namespace hloscope {
namespace {

// Older versions of XLA take 0 for no id.
template <typename Node>
int64_t IdOf(const Node* node) {
  return static_cast<int64_t>(ToIndex(node->id())) + 1;
}

void WriteSignature(const ProgramShape& signature, wire::ProgramShapeProto* proto) {
  for (const Shape& parameter : signature.parameters) {
    proto->add_parameter_names(absl::StrCat("p", proto->parameters_size()));
    ToProto(parameter, proto->add_parameters());
  }
  ToProto(signature.result, proto->mutable_result());
}

void WriteStackFrames(const StackFrameIndex& index, wire::StackFrameIndexProto* proto) {
  for (const std::string& name : index.file_names) proto->add_file_names(name);
  for (const std::string& name : index.function_names) proto->add_function_names(name);
  for (const StackFrameIndex::Location& location : index.locations) {
    auto* row = proto->add_file_locations();
    row->set_file_name_id(location.file_name_id);
    row->set_function_name_id(location.function_name_id);
    row->set_line(location.line);
    row->set_end_line(location.end_line);
    row->set_column(location.column);
    row->set_end_column(location.end_column);
  }
  for (const StackFrameIndex::Frame& frame : index.frames) {
    auto* row = proto->add_stack_frames();
    row->set_file_location_id(frame.location_id);
    row->set_parent_frame_id(frame.parent_frame_id);
  }
}

// The counts have no place but in an assignment, which lists every device. Says if they fit.
bool WriteDeviceCounts(const ModuleHeader& header, wire::HloModuleProto& proto) {
  constexpr int64_t kMostDevices = 1 << 20;
  const int64_t replicas = header.replica_count;
  const int64_t partitions = header.num_partitions;
  if (replicas < 1 || partitions < 1 || Product({replicas, partitions}) > kMostDevices)
    return false;
  if (replicas * partitions == 1) return true;
  wire::DeviceAssignmentProto* assignment = proto.mutable_device_assignment();
  assignment->set_replica_count(static_cast<int32_t>(replicas));
  assignment->set_computation_count(static_cast<int32_t>(partitions));
  for (int64_t partition = 0; partition < partitions; ++partition) {
    auto* devices = assignment->add_computation_devices();
    for (int64_t replica = 0; replica < replicas; ++replica) {
      devices->add_replica_device_ids(replica * partitions + partition);
    }
  }
  return true;
}

class ProtoWriter {
 public:
  explicit ProtoWriter(const HloModule& module) : module_(module), restorer_(module) {}

  WrittenProto Write(bool as_text) && {
    for (const HloComputation* computation : module_.computations()) {
      all_names_.Take(computation->name());
      for (const HloInstruction* each : computation->instructions()) all_names_.Take(each->name());
    }
    WriteHeader(module_.header());
    for (const HloComputation* computation : module_.computations()) WriteComputation(*computation);
    restorer_.Restore(proto_, {&module_});
    if (const int64_t count = MendStrings(proto_); count > 0) {
      losses_.push_back(
          absl::StrCat("bytes that are not UTF-8, which XLA refuses, became U+FFFD in ",
                       Count(count, "string")));
    }
    WrittenProto written{.losses = losses_, .is_whole = losses_.empty()};
    FieldNames missing = restorer_.Missing();
    if (as_text) {
      missing.merge(DropNamelessFields(proto_));
      google::protobuf::TextFormat::PrintToString(proto_, &written.bytes);
    } else {
      written.bytes = proto_.SerializeAsString();
    }
    for (std::string& loss : LossOf(missing)) written.losses.push_back(std::move(loss));
    return written;
  }

 private:
  void WriteHeader(const ModuleHeader& header) {
    proto_.set_name(header.name);
    proto_.set_entry_computation_name(module_.entry()->name());
    proto_.set_entry_computation_id(IdOf(module_.entry()));
    ProgramShape boundary{.result = header.entry_layout.result.shape()};
    for (const ShapeLayout& each : header.entry_layout.parameters) {
      boundary.parameters.push_back(each.shape());
    }
    WriteSignature(boundary, proto_.mutable_host_program_shape());
    for (const InputOutputAlias& alias : header.input_output_aliases) {
      using Aliases = wire::HloInputOutputAliasProto;
      Aliases::Entry* entry = proto_.mutable_input_output_alias()->add_entries();
      AddAll(alias.output_index, entry->mutable_output_shape_index());
      entry->set_parameter_number(alias.parameter);
      AddAll(alias.parameter_index, entry->mutable_parameter_shape_index());
      entry->set_kind(alias.must_alias ? Aliases::MUST_ALIAS : Aliases::MAY_ALIAS);
    }
    for (const BufferDonor& donor : header.buffer_donors) {
      auto* entry = proto_.mutable_buffer_donor()->add_entries();
      entry->set_parameter_number(donor.parameter);
      AddAll(donor.parameter_index, entry->mutable_parameter_shape_index());
    }
    if (!header.frontend_attributes.empty()) {
      ToProto(header.frontend_attributes, proto_.mutable_frontend_attributes());
    }
    if (header.stack_frames)
      WriteStackFrames(*header.stack_frames, proto_.mutable_stack_frame_index());

    std::vector<absl::string_view> written = {"is_scheduled", "input_output_alias", "buffer_donor",
                                              "entry_computation_layout", "frontend_attributes"};
    if (WriteDeviceCounts(header, proto_)) {
      written.insert(written.end(), {"replica_count", "num_partitions"});
    }
    for (const KeyValue& attribute : PrintHeaderAttributes(header)) {
      if (std::ranges::count(written, attribute.key) > 0) continue;
      losses_.push_back(
          absl::StrCat("the module's ", attribute.key, " is not written to the proto"));
    }
  }

  void WriteComputation(const HloComputation& computation) {
    wire::HloComputationProto* proto = proto_.add_computations();
    proto->set_name(computation.name());
    proto->set_id(IdOf(&computation));
    proto->set_root_id(IdOf(computation.root()));
    proto->set_is_fusion_computation(computation.IsFusionBody());
    if (computation.execution_thread() != "main") {
      proto->set_execution_thread(computation.execution_thread());
    }
    WriteSignature(computation.Signature(), proto->mutable_program_shape());
    for (const HloInstruction* instruction : computation.instructions()) {
      wire::HloInstructionProto* written = proto->add_instructions();
      WriteInstruction(*instruction, written);
      restorer_.Restore(*written, {&module_, &computation, instruction});
    }
    restorer_.Restore(*proto, {&module_, &computation});
    if (!module_.header().is_scheduled || computation.IsFusionBody()) return;
    wire::HloScheduleProto::Entry* sequence = proto_.mutable_schedule()->add_sequences();
    sequence->set_key(IdOf(&computation));
    for (const HloInstruction* instruction : computation.instructions()) {
      sequence->mutable_value()->add_instruction_ids(IdOf(instruction));
    }
  }

  void WriteInstruction(const HloInstruction& instruction, wire::HloInstructionProto* proto) {
    const std::string& name = instruction.name();
    proto->set_name(written_names_.insert(name).second ? name : all_names_.TakeFresh(name));
    proto->set_id(IdOf(&instruction));
    proto->set_opcode(std::string(instruction.opcode_spelling()));
    // XLA wants a constant to have the layout that its literal must have.
    const bool is_constant = instruction.literal() != nullptr;
    ToProto(is_constant ? instruction.shape().WithMissingLayoutsFilled() : instruction.shape(),
            proto->mutable_shape());
    for (const HloInstruction* each : instruction.operands()) proto->add_operand_ids(IdOf(each));
    for (const HloInstruction* each : instruction.control_predecessors()) {
      proto->add_control_predecessor_ids(IdOf(each));
    }
    const bool is_known = instruction.opcode() != Opcode::kUnknown;
    for (const HloComputation* callee :
         is_known ? KnownCallees(instruction) : absl::MakeConstSpan(instruction.callees())) {
      proto->add_called_computation_ids(IdOf(callee));
    }
    if (instruction.opcode() == Opcode::kWhile) {
      proto->mutable_called_computation_ids()->SwapElements(0, 1);  // Body first.
    }
    if (instruction.opcode() == Opcode::kOutfeed && instruction.operand_count() > 0 &&
        !instruction.attributes<OutfeedAttributes>().shape) {
      ToProto(instruction.operand(0)->shape().WithMissingLayoutsFilled(),
              proto->mutable_outfeed_shape());
    }
    try {
      for (const absl::string_view key :
           WriteAttributes(instruction.opcode(), instruction.attributes(), proto)) {
        losses_.push_back(absl::StrFormat("the %s of %s has a value that a proto cannot hold", key,
                                          instruction.Ref()));
      }
      WriteAnnotations(instruction.annotations(), instruction.shape(), proto);
    } catch (const SyntaxError& error) {
      losses_.push_back(absl::StrFormat("the attributes of %s are written only in part: %s",
                                        instruction.Ref(), error.diagnostic.message));
    }
    for (const KeyValue& unknown : instruction.annotations().unknown) {
      losses_.push_back(
          absl::StrFormat("the unknown attribute %s of %s is not written to the proto", unknown.key,
                          instruction.Ref()));
    }
  }

  const HloModule& module_;
  FieldRestorer restorer_;
  wire::HloModuleProto proto_;
  std::vector<std::string> losses_;
  NameUniquer all_names_;
  absl::flat_hash_set<absl::string_view> written_names_;
};

}  // namespace

WrittenProto WriteHloProto(const HloModule& module) {
  return ProtoWriter(module).Write(/*as_text=*/false);
}

WrittenProto WriteHloTextProto(const HloModule& module) {
  return ProtoWriter(module).Write(/*as_text=*/true);
}

}  // namespace hloscope
