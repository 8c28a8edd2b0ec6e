#include "core/io/text/annotation_reader.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <variant>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "core/io/text/annotation_spellings.h"
#include "core/io/text/value_reader.h"

namespace hloscope {
namespace {

void ReadInto(Scanner& in, std::string& value) { value = in.String(); }
void ReadInto(Scanner& in, int32_t& value) { value = in.Integer32(); }
void ReadInto(Scanner& in, std::vector<int64_t>& values) {
  in.List('{', '}', [&] { values.push_back(in.Integer()); });
}

std::string ReadStringOrDict(Scanner& in) {
  return in.Peek() == '{' ? AsWritten(in.Balanced('{')) : in.String();
}

// A string, a group in braces or a bare word. Unlike an attribute's value, it ends at a space.
absl::string_view SkipMetadataValue(Scanner& in) {
  const char* start = in.Start();
  if (in.Peek() == '"' || in.Peek() == '{') {
    ReadStringOrDict(in);
  } else {
    while (ContinuesWord(in.Touching())) in.MoveTo(in.position() + 1);
    if (in.position() == start) in.Expected("a value");
  }
  return in.Since(start);
}

void ReadMetadata(Scanner& in, OpMetadata& metadata, std::vector<KeyValue>& unknown) {
  in.Expect('{');
  while (!in.Take('}')) {
    const absl::string_view key = in.Key();
    const MetadataField* field = std::ranges::find(kMetadataFields, key, &MetadataField::key);
    if (field != std::end(kMetadataFields)) {
      std::visit([&](auto member) { ReadInto(in, metadata.*member); }, field->member);
    } else if (const absl::string_view value = SkipMetadataValue(in); key != "preserve_layout") {
      unknown.push_back({absl::StrCat(kUnknownMetadataPrefix, key), std::string(value)});
    }
    in.Take(',');
  }
}

std::optional<Sharding::Kind> TakeShardingWord(Scanner& in) {
  const auto* word = absl::c_find(kShardingWords, in.PeekWord());
  if (word == std::end(kShardingWords)) return std::nullopt;
  in.TakeWord(*word);
  return static_cast<Sharding::Kind>(word - std::begin(kShardingWords));
}

void ReadShardingPart(Scanner& in, Sharding& sharding) {
  if (const auto kind = TakeShardingWord(in)) {
    sharding.kind = *kind;
    return;
  }
  const absl::string_view word = in.Word("a sharding, such as replicated or devices=[2,1]0,1");
  if (word == "last_tile_dim_replicate") {
    sharding.last_tile_replicates = true;
  } else if (word == "shard_as" || word == "shard_like") {
    (word == "shard_as" ? sharding.shard_as : sharding.shard_like) = in.Integer();
  } else if (ParseElementType(word)) {
    in.Balanced('[');  // Until 2018, the shape of a tile.
  } else if (word == "device" && in.Take('=')) {
    sharding.device = in.Integer();
  } else if (word == "devices" && in.Take('=')) {
    sharding.kind = Sharding::Kind::kTiled;
    sharding.tiles = ReadDeviceArray(in);
  } else if (word == "last_tile_dims" && in.Take('=')) {
    in.List('{', '}', [&] {
      const auto kind = TakeShardingWord(in);
      if (!kind) in.Expected("replicated, manual or unreduced");
      sharding.last_tile_dims.push_back(*kind);
    });
  } else if (word == "metadata" && in.Take('=')) {
    sharding.metadata = ReadShardingMetadata(in);
  } else {
    in.Fail(word, absl::StrCat(Quoted(word), " is no part of a sharding"));
  }
}

Sharding ReadLeafSharding(Scanner& in) {
  Sharding sharding;
  const char* start = in.Start();
  in.Expect('{');
  if (SkipMesh(in)) {
    sharding.kind = Sharding::Kind::kNamed;
    if (in.Take(',') && in.Peek() == '[') {
      sharding.named_rank = 0;
      in.List('[', ']', [&] {
        in.Balanced('{');
        ++*sharding.named_rank;
      });
      if (sharding.named_rank == 0) sharding.named_rank.reset();  // It then suits any rank.
    }
    in.MoveTo(start);
    const absl::string_view whole = in.Balanced('{');
    sharding.named = AsWritten(whole.substr(1, whole.size() - 2));
    return sharding;
  }
  while (!in.Take('}')) ReadShardingPart(in, sharding);
  return sharding;
}

}  // namespace

std::vector<OpMetadata> ReadShardingMetadata(Scanner& in) {
  std::vector<OpMetadata> list;
  std::vector<KeyValue> ignored;
  const auto read_one = [&] { ReadMetadata(in, list.emplace_back(), ignored); };
  const char* start = in.Start();
  const bool several = in.Take('{') && in.Peek() == '{';
  in.MoveTo(start);
  several ? in.List('{', '}', read_one) : read_one();
  return list;
}

Sharding ReadSharding(Scanner& in) {
  const char* start = in.Start();
  in.Expect('{');
  const bool is_tuple = in.Peek() == '{' || in.Peek() == '}';
  in.MoveTo(start);
  if (!is_tuple) return ReadLeafSharding(in);
  Sharding tuple{.kind = Sharding::Kind::kTuple};
  in.List('{', '}', [&] { tuple.leaves.push_back(ReadLeafSharding(in)); });
  return tuple;
}

std::vector<KeyValue> ReadFrontendAttributes(Scanner& in) {
  std::vector<KeyValue> attributes;
  in.List('{', '}', [&] {
    const absl::string_view key = in.Key();
    attributes.push_back({std::string(key), ReadStringOrDict(in)});
  });
  // Of a repeated key, the last value holds.
  std::ranges::reverse(attributes);
  std::ranges::stable_sort(attributes, {}, &KeyValue::key);
  attributes.erase(std::ranges::unique(attributes, {}, &KeyValue::key).begin(), attributes.end());
  return attributes;
}

bool ReadAnnotation(Scanner& in, absl::string_view key, Annotations& annotations) {
  if (key == "metadata") {
    ReadMetadata(in, annotations.metadata, annotations.unknown);
  } else if (key == "sharding") {
    annotations.sharding = std::make_shared<const Sharding>(ReadSharding(in));
  } else if (key == "frontend_attributes") {
    annotations.frontend_attributes = ReadFrontendAttributes(in);
  } else if (key == "backend_config") {
    annotations.backend_config = ReadStringOrDict(in);
  } else if (key == "statistics") {
    annotations.statistics = AsWritten(in.Balanced('{'));
  } else if (key == "origin") {
    annotations.origin = AsWritten(in.Balanced('{'));
  } else {
    return false;
  }
  return true;
}

}  // namespace hloscope
