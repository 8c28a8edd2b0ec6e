#pragma once

// The fields of a proto that have no meaning in the IR: those that our schema lacks or marks as
// `kept`, and the attributes of an unknown opcode. They travel in the module's header, by the name
// of the computation or instruction that owns them, and go back into a proto that is written.

#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <google/protobuf/message.h>

#include "core/ir/module.h"
#include "proto/kept_fields.pb.h"

namespace hloscope {

using FieldNames = std::set<std::string>;

// A module, or one of its computations or instructions.
struct FieldOwner {
  const HloModule* module = nullptr;
  const HloComputation* computation = nullptr;
  const HloInstruction* instruction = nullptr;
};

class FieldKeeper {
 public:
  // `proto` is the owner's own message. The computations or instructions in it are left out.
  void Keep(const google::protobuf::Message& proto, const FieldOwner& owner);
  void StoreIn(HloModule& module) const;

 private:
  using Fields = std::vector<const google::protobuf::FieldDescriptor*>;
  struct Schema {
    Fields kept;
    Fields nested;
  };

  const Schema& SchemaOf(const google::protobuf::Descriptor* type);
  void Add(const google::protobuf::Message& proto, const Fields& fields, const FieldOwner& owner);

  wire::KeptFields kept_;
  std::vector<wire::KeptFields::Step> path_;
  std::unordered_map<const google::protobuf::Descriptor*, Schema> schemas_;
};

// Notes what the file had and cannot be kept, so that writing the module says so.
void NoteSkippedFields(const FieldNames& names, HloModule& module);

class FieldRestorer {
 public:
  explicit FieldRestorer(const HloModule& module);

  // `proto` is the owner's own message, with all else written.
  void Restore(google::protobuf::Message& proto, const FieldOwner& owner);
  // Of the fields that were skipped, or have not been restored.
  FieldNames Missing() const;

 private:
  wire::KeptFields kept_;
  absl::flat_hash_map<std::pair<std::string, std::string>, std::vector<int>> entries_by_owner_;
  std::vector<bool> is_restored_;
};

// Removes the fields that have only a number, which the text format cannot hold, and names them.
FieldNames DropNamelessFields(google::protobuf::Message& proto);

// The sentence that says that they are not written. None if there are no names.
std::vector<std::string> LossOf(const FieldNames& names);

}  // namespace hloscope
