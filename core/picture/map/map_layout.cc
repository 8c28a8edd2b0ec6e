#include "core/picture/map/map_layout.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include <absl/algorithm/container.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include "core/base/status_macros.h"
#include "core/base/wording.h"
#include "core/picture/label.h"
#include "core/picture/layout/arrange.h"

namespace hloscope {
namespace {

constexpr double kCardHeight = 54;
constexpr double kMinCardWidth = 230;
constexpr double kMaxCardWidth = 330;
constexpr double kFramePadding = 14;
constexpr double kLevelGap = 24;
constexpr double kColumnRankGap = 44;
constexpr double kColumnGap = 124;
constexpr double kSlimShare = 0.005;  // Of its parent's flops.
constexpr double kNearlyAllFlops = 0.98;
constexpr double kTopSlack = 1.15;  // The first level is worth a smaller zoom.
constexpr size_t kMaxTitleLength = 30;

void Append(MapLayout& to, MapLayout part, Point corner) {
  for (MapCard& card : part.cards) {
    card.rect = card.rect.Moved(corner);
    to.cards.push_back(std::move(card));
  }
  for (MapArrow& arrow : part.arrows) {
    for (Point& point : arrow.route) point = point + corner;
    arrow.label_at = arrow.label_at + corner;
    to.arrows.push_back(std::move(arrow));
  }
}

MapLayout Alone(const MapCard& card) { return {card.rect.size(), {card}}; }

// Cuts off the end until it fits.
std::string Fit(absl::string_view text, Font font, double width, const TextMeasurer& measure) {
  constexpr size_t kMaxLength = 80;
  std::string fitted = Elide(text, text.size());
  if (fitted.size() <= kMaxLength && measure(fitted, font) <= width) return fitted;
  while (!fitted.empty() && (fitted.size() > kMaxLength || measure(fitted + "…", font) > width)) {
    while ((fitted.back() & 0xC0) == 0x80) fitted.pop_back();
    fitted.pop_back();
  }
  return fitted.size() < 4 ? "" : fitted + "…";
}

// For each of at most 64 nodes, a bit for each earlier one from which it can be reached.
template <typename Links>
std::vector<uint64_t> Ancestors(size_t count, const Links& links) {
  std::vector<uint64_t> ancestors(count);
  for (size_t to = 0; to < count; ++to) {
    for (const auto& link : links) {
      if (link.to == to && link.from < to)
        ancestors[to] |= ancestors[link.from] | uint64_t{1} << link.from;
    }
  }
  return ancestors;
}

// The arcs that no longer way implies.
std::vector<Arc> ShortestArcs(const std::vector<uint64_t>& ancestors) {
  std::vector<Arc> arcs;
  for (int32_t to = 0; to < ancestors.size(); ++to) {
    uint64_t implied = 0;
    for (int32_t from = 0; from < to; ++from)
      implied |= ancestors[to] >> from & 1 ? ancestors[from] : 0;
    for (int32_t from = 0; from < to; ++from) {
      if ((ancestors[to] & ~implied) >> from & 1) arcs.push_back({from, to});
    }
  }
  return arcs;
}

bool HoldsRepeats(const ModuleMap& map, BlockId id) {
  return map[id].repeats > 2 || map[id].kind == BlockKind::kLoop ||
         absl::c_any_of(map[id].children, [&](BlockId child) {
           return 4 * map[child].flops > map[id].flops && HoldsRepeats(map, child);
         });
}

}  // namespace

void MapState::Reveal(const ModuleMap& map, InstanceId id) {
  for (const InstanceId each : map.PathTo(id)) {
    const std::vector<InstanceId> repeats = map.RepeatsOf(each);
    if (repeats.size() > 1) chosen[map[each].block] = absl::c_find(repeats, each) - repeats.begin();
    if (each != id) opened.insert(map[each].block);
  }
}

InstanceId ShownInstance(const ModuleMap& map, const MapState& state, BlockId id) {
  if (id == BlockId::kRoot) return InstanceId::kRoot;
  std::vector<InstanceId> repeats = map[ShownInstance(map, state, map[id].parent)].children;
  std::erase_if(repeats, [&](InstanceId each) { return map[each].block != id; });
  if (repeats.empty()) return map[id].instances.front();
  const auto choice = state.chosen.find(id);
  return repeats[choice == state.chosen.end() ? 0 : std::min(choice->second, repeats.size() - 1)];
}

const MapCard* MapLayout::CardAt(Point point) const {
  const auto found = std::find_if(cards.rbegin(), cards.rend(),
                                  [&](const MapCard& card) { return card.rect.Contains(point); });
  return found == cards.rend() ? nullptr : &*found;
}

const MapCard& MapLayouter::ClosedCard(InstanceId id) {
  const auto [entry, is_new] = closed_cards_.try_emplace(id);
  MapCard& card = entry->second;
  if (!is_new) return card;
  const Instance& instance = map_[id];
  const Block& block = map_[instance.block];
  card = {.instance = id,
          .can_open = !instance.children.empty() ||
                      absl::c_any_of(instance.own, [&](Op op) { return map_.roles().IsShown(op); }),
          .title = Elide(block.name, kMaxTitleLength),
          .count = CountText(block),
          .detail = ContentsText(map_, id)};
  const bool is_slim = block.is_end() || block.kind == BlockKind::kOther ||
                       (card.count.empty() && block.kind != BlockKind::kPhase &&
                        block.flops <= kSlimShare * map_[block.parent].flops);
  if (!block.is_end()) {
    const Arrays weights = ParametersOf(map_, instance.block);
    constexpr double kLeastWeights = 1024;
    if (weights.bytes >= kLeastWeights && block.kind != BlockKind::kOther)
      absl::StrAppend(&card.detail, " · ", HumanBytes(weights.bytes), " of parameters");
  }
  const double title_end = card.toggle().width + measure_(card.title, Font::kTitle) + 8;
  card.detail_x = is_slim ? title_end : card.toggle().width;
  const double heading = title_end + measure_(card.count, Font::kTitle) + MapCard::kShareWidth;
  const double detail = card.detail_x + measure_(card.detail, Font::kText);
  const double limit = is_slim && !block.is_end() ? kMinCardWidth : kMaxCardWidth;
  card.rect = {
      0, 0,
      std::ceil(std::max({kMinCardWidth, heading, std::min(detail, limit)})) + MapCard::kPadding,
      is_slim ? MapCard::kSlimHeight : kCardHeight};
  return card;
}

absl::StatusOr<MapLayout> MapLayouter::BlockOf(InstanceId id, const MapState& state) {
  MapCard card = ClosedCard(id);
  if (!card.can_open || !state.opened.contains(map_[id].block)) return Alone(card);
  HLOSCOPE_ASSIGN_OR_RETURN(MapLayout inside,
                            map_[id].children.empty() ? InstructionsOf(id) : Inside(id, state));
  card.is_open = true;
  card.detail.clear();
  card.chooser_x = card.toggle().width + measure_(card.title, Font::kTitle) + 6;
  if (map_[map_[id].block].kind == BlockKind::kRepeat) {
    card.count = Elide(absl::StrCat(card.count, ", ", LikenessText(map_, id)), 2 * kMaxTitleLength);
    card.repeat = Elide(map_[id].label, kMaxTitleLength);
    // Room for the widest number, so that the arrows stay under the pointer.
    card.chooser_width =
        36 + std::max(measure_(card.repeat, Font::kName), measure_("000", Font::kName));
  }
  const double heading = card.chooser_x + card.chooser_width +
                         measure_(card.count, Font::kCaption) + MapCard::kShareWidth +
                         2 * MapCard::kPadding;
  card.rect = {0, 0, std::ceil(std::max(heading, inside.size.width + 2 * kFramePadding)),
               MapCard::kSlimHeight + 2 + inside.size.height + kFramePadding};
  MapLayout whole = Alone(card);
  const Point corner = {std::round((card.rect.width - inside.size.width) / 2),
                        MapCard::kSlimHeight + 2};
  Append(whole, std::move(inside), corner);
  return whole;
}

absl::StatusOr<MapLayout> MapLayouter::InstructionsOf(InstanceId id) {
  std::vector<MapLayout> parts;
  std::vector<Link> links;
  absl::flat_hash_map<Op, int32_t> numbers;
  for (const Op op : map_[id].own) {
    if (!map_.roles().IsShown(op)) continue;
    const auto number = static_cast<int32_t>(parts.size());
    map_.roles().ForEachInput(op, [&](Op, Op maker) {
      if (numbers.contains(maker)) links.push_back({numbers[maker], number});
    });
    numbers[op] = number;
    const Label label = LabelOf(*op);
    MapCard card = {.instance = id, .op = op, .title = label.opcode, .detail = label.shape};
    card.detail_x = MapCard::kPadding + measure_(card.title, Font::kTitle) + 8;
    card.rect = {0, 0,
                 std::ceil(card.detail_x + measure_(card.detail, Font::kName)) + MapCard::kPadding,
                 MapCard::kSlimHeight};
    parts.push_back(Alone(card));
  }
  std::vector<Arc> arcs;
  for (const Link& link : links) {
    const auto is_same = [&](const Arc& arc) {
      return arc.tail == link.from && arc.head == link.to;
    };
    if (absl::c_none_of(arcs, is_same)) arcs.push_back({link.from, link.to});
  }
  return Stack(std::move(parts), links, arcs, kLevelGap - 6);
}

absl::StatusOr<MapLayout> MapLayouter::Inside(InstanceId id, const MapState& state) {
  std::vector<MapLayout> parts;
  std::optional<MapLayout> others;
  absl::flat_hash_map<BlockId, int32_t> numbers;
  for (const InstanceId child : map_[id].children) {
    const BlockId block = map_[child].block;
    if (numbers.contains(block)) continue;
    HLOSCOPE_ASSIGN_OR_RETURN(MapLayout part, BlockOf(ShownInstance(map_, state, block), state));
    if (map_[block].kind == BlockKind::kOther && !others) {
      others = std::move(part);
      continue;
    }
    numbers[block] = static_cast<int32_t>(parts.size());
    parts.push_back(std::move(part));
  }
  // Closed cards of one level have one width, but for slim ones inside a block.
  double width = 0;
  const auto closed = [](const MapLayout& part) { return !part.cards.front().is_open; };
  const auto is_slim = [](const MapLayout& part) {
    return part.size.height == MapCard::kSlimHeight;
  };
  for (const MapLayout& part : parts)
    width = std::max(width, closed(part) && !is_slim(part) ? part.size.width : 0);
  const auto widen = [&](MapLayout& part) {
    if (!closed(part)) return;
    MapCard& card = part.cards.front();
    part.size.width = card.rect.width =
        std::max(is_slim(part) && id != InstanceId::kRoot ? 0 : width, card.rect.width);
    const bool has_share = is_slim(part) && card.can_open;
    const double end =
        card.rect.width - MapCard::kPadding - (has_share ? MapCard::kShareWidth - 8 : 0);
    // A part that does not fit goes whole.
    while (measure_(card.detail, Font::kText) > end - card.detail_x &&
           absl::StrContains(card.detail, " · "))
      card.detail.resize(card.detail.rfind(" · "));
    card.detail = Fit(card.detail, Font::kText, end - card.detail_x, measure_);
  };
  absl::c_for_each(parts, widen);

  const auto [known, is_new] = links_.try_emplace(id);
  if (is_new) known->second = LinksIn(map_, id);
  std::vector<Link> links;
  for (const auto& [from, to, values] : known->second) {
    if (numbers.contains(from) && numbers.contains(to))
      links.push_back({numbers[from], numbers[to], values});
  }
  std::optional<MapLayout> level;
  const auto first_open = absl::c_find_if_not(parts, closed);
  if (id == InstanceId::kRoot && first_open != parts.end() && parts.size() > 3) {
    HLOSCOPE_ASSIGN_OR_RETURN(
        level, SideBySide(parts, links, static_cast<int32_t>(first_open - parts.begin())));
  }
  if (level && others) {  // It goes under the column.
    widen(*others);
    const double left = level->cards.front().rect.right();
    Point corner = {std::max(left + kColumnGap, level->size.width - others->size.width), 0};
    for (const MapCard& card : level->cards)
      corner.y = std::max(corner.y, card.rect.x > left ? card.rect.bottom() + kFramePadding : 0);
    level->size = Rect::At({}, level->size).United(Rect::At(corner, others->size)).size();
    Append(*level, *std::exchange(others, std::nullopt), corner);
  }
  if (!level) {
    const std::vector<Arc> arcs = ShortestArcs(Ancestors(parts.size(), links));
    HLOSCOPE_ASSIGN_OR_RETURN(level, Stack(std::move(parts), links, arcs, kLevelGap));
  }
  if (!others) return *std::move(level);

  widen(*others);
  MapLayout whole = {{std::max(level->size.width, others->size.width),
                      level->size.height + 10 + others->size.height}};
  const Point below = {std::round((whole.size.width - others->size.width) / 2),
                       level->size.height + 10};
  const Point above = {std::round((whole.size.width - level->size.width) / 2), 0};
  Append(whole, *std::move(level), above);
  Append(whole, *std::move(others), below);
  return whole;
}

// Draws those of the arcs that are links.
absl::StatusOr<MapLayout> MapLayouter::Stack(std::vector<MapLayout> parts,
                                             const std::vector<Link>& links,
                                             const std::vector<Arc>& arcs, double gap) {
  std::vector<Size> sizes;
  for (const MapLayout& part : parts) sizes.push_back(part.size);
  HLOSCOPE_ASSIGN_OR_RETURN(const Arrangement arranged,
                            Arrange(sizes, arcs, worker_, cancellation_, gap));
  MapLayout whole = {arranged.size};
  for (size_t i = 0; i < parts.size(); ++i) Append(whole, std::move(parts[i]), arranged.corners[i]);
  for (size_t i = 0; i < arcs.size(); ++i) {
    const auto [from, to, weight] = arcs[i];
    const auto link = absl::c_find_if(links, [&arc = arcs[i]](const Link& each) {
      return each.from == arc.tail && each.to == arc.head;
    });
    if (link == links.end()) continue;
    MapArrow& arrow = whole.arrows.emplace_back();
    arrow.route = arranged.routes[i];
    arrow.route.insert(arrow.route.begin(),
                       {arrow.route.front().x, arranged.corners[from].y + sizes[from].height});
    if (link->values.count == 0) continue;

    // The label goes on the side that the arrow does not come from, if no other arrives there.
    const Point tip = arrow.route.back();
    const auto is_free = [&, head = to](double side) {
      for (size_t j = 0; j < arcs.size(); ++j) {
        if (arcs[j].head == head && (arranged.routes[j].back().x - tip.x) * side > 0) return false;
      }
      return (arrow.route.end()[-2].x - tip.x) * side < 8;
    };
    if (!is_free(+1) && !is_free(-1)) continue;
    const double side = is_free(+1) ? +1 : -1;
    const double room =
        sizes[to].width / 2 + (arranged.corners[to].x + sizes[to].width / 2 - tip.x) * side;
    arrow.label = link->values.ToString();
    if (measure_(arrow.label, Font::kChip) > room) arrow.label = HumanBytes(link->values.bytes);
    arrow.label_at = tip + Point{9 * side, -7};
    arrow.align = side > 0 ? Align::kLeft : Align::kRight;
  }
  return whole;
}

// A screen is wider than it is high, so the open block of a training step stands beside the column
// of the others. None if those are no column.
absl::StatusOr<std::optional<MapLayout>> MapLayouter::SideBySide(
    const std::vector<MapLayout>& parts, const std::vector<Link>& links, int32_t aside) {
  const auto renumbered = [&](int32_t number) { return number - (number > aside); };
  const std::vector<uint64_t> ancestors = Ancestors(parts.size(), links);
  std::vector<MapLayout> rest = parts;
  rest.erase(rest.begin() + aside);
  std::vector<Link> rest_links;
  for (const auto& [from, to, values] : links) {
    if (from != aside && to != aside)
      rest_links.push_back({renumbered(from), renumbered(to), values});
  }
  std::vector<Link> reach;
  for (int32_t to = 0; to < parts.size(); ++to) {
    for (int32_t from = 0; from < to; ++from) {
      if (from != aside && to != aside && ancestors[to] >> from & 1)
        reach.push_back({renumbered(from), renumbered(to)});
    }
  }
  const std::vector<Arc> arcs = ShortestArcs(Ancestors(rest.size(), reach));
  for (int32_t i = 0; i + 1 < rest.size(); ++i) {
    if (arcs.size() + 1 != rest.size() || arcs[i].tail != i || arcs[i].head != i + 1)
      return std::nullopt;
  }
  std::vector<InstanceId> instances;
  for (const MapLayout& part : parts) instances.push_back(part.cards.front().instance);
  HLOSCOPE_ASSIGN_OR_RETURN(MapLayout column,
                            Stack(std::move(rest), rest_links, arcs, kColumnRankGap));

  const Size left = parts[aside].size;
  MapLayout whole = {
      {left.width + kColumnGap + column.size.width, std::max(left.height, column.size.height)}};
  const InstanceId neighbour = instances[aside > 0 ? aside - 1 : 1];
  const double top =
      std::min(std::ranges::find(column.cards, neighbour, &MapCard::instance)->rect.y,
               whole.size.height - left.height);
  Append(whole, parts[aside], {0, top});
  Append(whole, std::move(column), {left.width + kColumnGap, 0});
  for (const Arc& arc : ShortestArcs(ancestors)) {
    if (arc.tail != aside && arc.head != aside) continue;
    const Link& link = *absl::c_find_if(
        links, [&](const Link& each) { return each.from == arc.tail && each.to == arc.head; });
    const InstanceId other = instances[arc.tail == aside ? arc.head : arc.tail];
    const Rect& card = std::ranges::find(whole.cards, other, &MapCard::instance)->rect;
    const Point right = {card.x, card.y + std::min(card.height, kCardHeight) / 2};
    MapArrow arrow = {.route = {{left.width, std::clamp(right.y, top + kFramePadding,
                                                        top + left.height - kFramePadding)},
                                right},
                      .is_sideways = true,
                      .label = HumanBytes(link.values.bytes),
                      .label_at = right + Point{-14, -7},
                      .align = Align::kRight};
    if (arc.head == aside) absl::c_reverse(arrow.route);
    if (map_[map_[other].block].name == "backward") arrow.label.insert(0, "saved, ");
    whole.arrows.push_back(std::move(arrow));
  }
  return whole;
}

absl::StatusOr<MapLayout> MapLayouter::LayOut(const MapState& state) {
  if (map_[InstanceId::kRoot].children.empty()) return MapLayout();
  return Inside(InstanceId::kRoot, state);
}

absl::StatusOr<MapLayout> MapLayouter::OpenToFit(MapState& state, Size room) {
  HLOSCOPE_ASSIGN_OR_RETURN(MapLayout fitting, LayOut(state));
  for (BlockId id = BlockId::kRoot; !map_[id].children.empty();) {
    const bool is_top = id == BlockId::kRoot;
    id = *std::ranges::max_element(map_[id].children, {}, [&](BlockId each) {
      return std::tuple(absl::EndsWith(map_[each].name, "forward"),
                        is_top && !map_[each].children.empty(), map_[each].flops);
    });
    const bool is_nearly_all = map_[id].flops > kNearlyAllFlops * map_[map_[id].parent].flops;
    if (!is_top && (map_[id].children.empty() || !(is_nearly_all || HoldsRepeats(map_, id)))) break;
    MapState wider = state;
    wider.opened.insert(id);
    HLOSCOPE_ASSIGN_OR_RETURN(MapLayout layout, LayOut(wider));
    const double slack = is_top ? kTopSlack : 1;
    if (layout.size.width > std::max(slack * room.width, fitting.size.width) ||
        layout.size.height > std::max(slack * room.height, fitting.size.height)) {
      break;
    }
    state = std::move(wider);
    fitting = std::move(layout);
  }
  return fitting;
}

}  // namespace hloscope
