#include "core/io/text/attribute_reader.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "core/io/text/annotation_reader.h"
#include "core/io/text/callee_keys.h"
#include "core/ir/computation.h"

namespace hloscope {
namespace {

// In the order of ComparisonDirection.
constexpr absl::string_view kOlderComparisons[] = {"equal-to",     "not-equal-to",
                                                   "less-than",    "less-than-or-equal-to",
                                                   "greater-than", "greater-than-or-equal-to"};

absl::string_view CurrentKey(Opcode opcode, absl::string_view key) {
  if (opcode == Opcode::kGather) {
    if (key == "output_window_dims") return "offset_dims";
    if (key == "elided_window_dims") return "collapsed_slice_dims";
    if (key == "gather_dims_to_operand_dims") return "start_index_map";
    if (key == "window_bounds") return "slice_sizes";
  }
  if (key == "all_reduce_id" && IsCollective(opcode)) return "channel_id";
  if (key == "opaque" && opcode == Opcode::kCustomCall) return "backend_config";
  return key;
}

// Keys that XLA reads and drops, or once did.
bool IsIgnored(Opcode opcode, absl::string_view key) {
  if (opcode == Opcode::kUnknown) return false;
  if (key == "calls") return opcode == Opcode::kAsyncUpdate || opcode == Opcode::kAsyncDone;
  if (key == "mode" || key == "barrier") return IsCollective(opcode);
  return key == "async_group_id" || key == "parameter_replication";
}

}  // namespace

WrittenOpcode WrittenOpcode::Of(absl::string_view word) {
  if (const std::optional<Opcode> opcode = ParseOpcode(word)) return {word, *opcode};
  if (word == "cross-replica-sum") return {word, Opcode::kAllReduce};
  if (word == "generate-token") return {word, Opcode::kAfterAll};
  if (const auto* old = absl::c_find(kOlderComparisons, word); old != std::end(kOlderComparisons)) {
    return {.word = word,
            .opcode = Opcode::kCompare,
            .direction = static_cast<ComparisonDirection>(old - std::begin(kOlderComparisons))};
  }
  const size_t hyphen = word.rfind('-');
  if (const std::optional<Opcode> wrapped = ParseOpcode(word.substr(0, hyphen))) {
    const absl::string_view phase = word.substr(hyphen);
    const bool has_operands = Info(*wrapped).arity.max > 0;
    if (phase == "-start" && has_operands) return {word, Opcode::kAsyncStart, wrapped};
    if (phase == "-update") return {word, Opcode::kAsyncUpdate};
    if (phase == "-done") return {word, Opcode::kAsyncDone};
  }
  return {word};
}

struct AttributeReader::Draft {
  bool Has(absl::string_view key) const { return absl::c_linear_search(known_keys, key); }
  template <typename T>
  T* Find(absl::string_view key) {
    const auto field = std::ranges::find(fields, key, &MutableField::key);
    return field == fields.end() ? nullptr : std::get<T*>(field->value);
  }

  Opcode opcode;
  InstructionTail tail;
  std::vector<MutableField> fields;
  absl::InlinedVector<absl::string_view, 12> known_keys;
  bool reusable = true;  // Whether the same text would mean the same on another instruction.
};

InstructionTail AttributeReader::Read(const WrittenOpcode& written, bool scalar_operand) {
  // Printers end an instruction with its line, which is a guess at the tail that can be checked.
  constexpr size_t kLongest = 4096;
  const char* start = in_.position();
  absl::string_view guess = in_.Rest().substr(0, kLongest);
  guess = in_.Touching() == ',' ? guess.substr(0, guess.find('\n')) : guess.substr(0, 0);
  const bool plain = !written.wrapped && !written.direction && guess.size() < kLongest;
  const TextKey key(guess, static_cast<size_t>(written.opcode));
  if (const auto known = tail_by_text_.find(key); plain && known != tail_by_text_.end()) {
    in_.MoveTo(guess.end());
    if (in_.Peek() != ',') return *known->second;
    in_.MoveTo(start);
  }

  Draft draft = Begin(written);
  ReadPairs(draft);
  Finish(written, scalar_operand, draft);
  if (plain && draft.reusable && in_.position() == guess.end()) {
    tail_by_text_.emplace(key, &tails_.emplace_back(draft.tail));
  }
  return std::move(draft.tail);
}

InstructionTail AttributeReader::ReadNone(const WrittenOpcode& written, bool scalar_operand) {
  Draft draft = Begin(written);
  Finish(written, scalar_operand, draft);
  return std::move(draft.tail);
}

AttributeReader::Draft AttributeReader::Begin(const WrittenOpcode& written) {
  Draft draft{.opcode = written.wrapped.value_or(written.opcode)};
  InstructionTail& tail = draft.tail;
  tail.attributes = Attributes::Blank(draft.opcode, draft.fields);
  if (written.wrapped) {
    std::vector<MutableField> async_fields;
    tail.async_attributes = Attributes::Blank(Opcode::kAsyncStart, async_fields);
    absl::c_copy(async_fields, std::back_inserter(draft.fields));
  }
  return draft;
}

void AttributeReader::ReadPairs(Draft& draft) {
  InstructionTail& tail = draft.tail;
  std::shared_ptr<Annotations> annotations;
  absl::flat_hash_set<absl::string_view> unknown_keys;
  const char* end = in_.position();
  for (; in_.Take(','); end = in_.position()) {
    const absl::string_view written_key = in_.Key();
    const absl::string_view key = CurrentKey(draft.opcode, written_key);
    if (draft.Has(key) || unknown_keys.contains(key)) {
      in_.Fail(written_key, absl::StrCat(key, " is given twice"));
    }
    if (key == "control-predecessors") {
      draft.reusable = false;
      in_.List('{', '}',
               [&] { tail.control_predecessors.push_back(names_.ReadControlPredecessor()); });
    } else if (!ReadField(key, draft) && !ReadCallees(key, draft) &&
               !ReadOlderAttribute(key, draft)) {
      if (annotations == nullptr) annotations = std::make_shared<Annotations>();
      if (!ReadAnnotation(in_, key, *annotations)) {
        annotations->unknown.push_back({std::string(key), AsWritten(in_.UnknownValue())});
        unknown_keys.insert(key);
        continue;
      }
    }
    draft.known_keys.push_back(key);
  }
  in_.MoveTo(end);
  tail.annotations = std::move(annotations);
}

bool AttributeReader::ReadField(absl::string_view key, Draft& draft) {
  for (const MutableField& field : draft.fields) {
    if (field.key != key || field.presence == Presence::kPositional) continue;
    values_.ReadField(field);
    return true;
  }
  return false;
}

bool AttributeReader::ReadCallees(absl::string_view key, Draft& draft) {
  const CalleeKeys keys = CalleeKeysOf(draft.opcode);
  const auto single = absl::c_find(keys.single, key);
  if (single == keys.single.end() && key != keys.list) return false;
  Computations& callees = draft.tail.callees;
  if (key == keys.list ? !callees.empty() : draft.Has(keys.list)) {
    in_.Fail(key, absl::StrCat("give either ", keys.list, " or ", keys.single[0], ", not both"));
  }
  if (key == keys.list) {
    in_.List('{', '}', [&] { callees.push_back(names_.ReadCallee()); });
  } else {
    callees.resize(keys.single.size());
    callees[single - keys.single.begin()] = names_.ReadCallee();
  }
  return true;
}

bool AttributeReader::ReadOlderAttribute(absl::string_view key, Draft& draft) {
  if (IsIgnored(draft.opcode, key)) {
    in_.UnknownValue();
    return true;
  }
  if (key == "is_cross_program_prefetch" && draft.opcode == Opcode::kCopyStart) {
    if (in_.Bool()) *draft.Find<std::optional<int64_t>>("cross_program_prefetch_index") = 0;
    return true;
  }
  if (key == "replica_group_ids" && draft.opcode == Opcode::kAllReduce) {
    std::map<int64_t, Dims> groups;  // It gave each replica the number of its group.
    int64_t replica = 0;
    for (const int64_t group : in_.Integers()) groups[group].push_back(replica++);
    std::vector<Dims>& listed = draft.Find<ReplicaGroups>("replica_groups")->listed;
    for (auto& [number, members] : groups) listed.push_back(std::move(members));
    return true;
  }
  return false;
}

void AttributeReader::Finish(const WrittenOpcode& written, bool scalar_operand, Draft& draft) {
  InstructionTail& tail = draft.tail;
  if (written.direction) {
    draft.fields.clear();
    tail.attributes = CompareAttributes{*written.direction};
  }
  if (draft.opcode == Opcode::kBroadcast && scalar_operand && !draft.Has("dimensions")) {
    draft.reusable = false;
    draft.known_keys.push_back("dimensions");
  }

  const auto require = [&](absl::string_view key) {
    if (draft.Has(key)) return;
    if (in_.AtEnd()) in_.Expected(absl::StrCat("the attribute ", key));
    std::vector<std::string> notes;
    if (tail.annotations != nullptr && !tail.annotations->unknown.empty()) {
      notes.push_back(absl::StrCat("it has ", tail.annotations->unknown[0].key,
                                   ", which is not one of its attributes"));
    }
    in_.Fail(written.word, absl::StrFormat("%s needs the attribute %s", written.word, key), notes);
  };
  for (const MutableField& field : draft.fields) {
    if (field.presence == Presence::kRequired) require(field.key);
  }
  const CalleeKeys keys = CalleeKeysOf(draft.opcode);
  if (Info(draft.opcode).callees != Callees::kList && !draft.Has(keys.list)) {
    for (const absl::string_view key : keys.single) require(key);
  }

  // A computation written in place has no name yet, and belongs to this instruction alone.
  for (const HloComputation* callee : tail.callees) draft.reusable &= !callee->name().empty();
  if (tail.annotations != nullptr && !tail.annotations->unknown.empty()) {
    draft.reusable = false;
    for (const absl::string_view name : PossibleCalleeNames(*tail.annotations)) {
      if (const HloComputation* named = names_.FindComputation(name)) tail.callees.push_back(named);
    }
  }
}

}  // namespace hloscope
