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
#include <absl/strings/match.h>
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

// Of those that are usually the first.
bool StartsAnnotation(absl::string_view text) {
  return absl::StartsWith(text, ", metadata=") || absl::StartsWith(text, ", sharding=") ||
         absl::StartsWith(text, ", frontend_attributes=") ||
         absl::StartsWith(text, ", backend_config=");
}

constexpr size_t kLongestGuess = 4096;

struct LikelyTail {
  absl::string_view attributes;
  absl::string_view annotations;
};

// Printers end an instruction with its line, and put its annotations last. A wrong guess does no
// harm, because only text that was read to its last character is remembered.
LikelyTail GuessTail(absl::string_view rest) {
  absl::string_view line = rest.substr(0, absl::StartsWith(rest, ",") ? kLongestGuess : 0);
  line = line.substr(0, line.find('\n'));
  size_t size = 0;
  while (size < line.size() && !StartsAnnotation(line.substr(size))) {
    const size_t space = line.find(' ', size + 2);  // Spaces are rarer than commas.
    size = space == absl::string_view::npos ? line.size() : space - 1;
  }
  return {line.substr(0, size), line.substr(size)};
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
  const LikelyTail likely = GuessTail(in_.Rest());
  const bool plain =
      !written.wrapped && !written.direction && likely.attributes.size() < kLongestGuess;
  const TextKey key(likely.attributes, static_cast<size_t>(written.opcode));
  if (const auto known = attributes_by_text_.find(key);
      plain && known != attributes_by_text_.end()) {
    InstructionTail tail{.attributes = known->second};
    in_.MoveTo(likely.attributes.end());
    if (TakeAnnotations(likely.annotations, tail)) return tail;
    in_.MoveTo(likely.attributes.begin());
  }

  Draft draft = Begin(written);
  const bool was_as_guessed = ReadPairs(likely.annotations, draft);
  Finish(written, scalar_operand, draft);
  if (plain && was_as_guessed && draft.reusable && draft.tail.callees.empty()) {
    attributes_by_text_.emplace(key, draft.tail.attributes);
  }
  return std::move(draft.tail);
}

// Reads the rest of the instruction, if that is nothing but annotations that we know.
bool AttributeReader::TakeAnnotations(absl::string_view likely, InstructionTail& tail) {
  const auto ends_with_line = [&] {
    in_.MoveTo(likely.end());
    const bool ends = in_.Peek() != ',';
    in_.MoveTo(ends ? likely.end() : likely.begin());
    return ends;
  };
  if (likely.empty()) return ends_with_line();
  const TextKey text(likely);
  if (const auto known = annotations_by_text_.find(text); known != annotations_by_text_.end()) {
    if (!ends_with_line()) return false;
    tail.annotations = known->second;
    return true;
  }
  auto annotations = std::make_shared<Annotations>();
  absl::InlinedVector<absl::string_view, 6> keys;
  const char* end = likely.begin();
  for (; in_.Take(','); end = in_.position()) {
    const absl::string_view key = in_.Key();
    if (absl::c_linear_search(keys, key) || !ReadAnnotation(in_, key, *annotations) ||
        !annotations->unknown.empty()) {
      in_.MoveTo(likely.begin());
      return false;
    }
    keys.push_back(key);
  }
  in_.MoveTo(end);
  if (end == likely.end()) annotations_by_text_.emplace(text, annotations);
  tail.annotations = std::move(annotations);
  return true;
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

// Gives whether the attributes ended, and only annotations followed, where that was likely.
bool AttributeReader::ReadPairs(absl::string_view likely_annotations, Draft& draft) {
  InstructionTail& tail = draft.tail;
  std::shared_ptr<Annotations> annotations;
  absl::flat_hash_set<absl::string_view> unknown_keys;
  while (true) {
    const char* end = in_.position();
    if (end == likely_annotations.begin() && annotations == nullptr &&
        TakeAnnotations(likely_annotations, tail)) {
      return true;
    }
    if (!in_.Take(',')) {
      in_.MoveTo(end);
      tail.annotations = std::move(annotations);
      return false;
    }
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

  if (tail.annotations != nullptr) {
    for (const absl::string_view name : PossibleCalleeNames(*tail.annotations)) {
      if (const HloComputation* named = names_.FindComputation(name)) tail.callees.push_back(named);
    }
  }
}

}  // namespace hloscope
