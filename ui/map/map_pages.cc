#include "ui/map/map_pages.h"

#include <algorithm>

#include <QCoreApplication>
#include <QFileInfo>

#include "core/analysis/map/block_facts.h"
#include "core/base/wording.h"
#include "ui/text.h"

namespace hloscope {
namespace {

constexpr size_t kMaxRows = 8;
constexpr size_t kMaxCostliest = 4;

QString Tr(const char* text) { return QCoreApplication::translate("Inspector", text); }

void AddRows(InfoPage& page, Workspace& workspace, const ModuleSummary::Rows& rows, size_t limit) {
  for (const ModuleSummary::Row& row : absl::MakeSpan(rows).subspan(0, limit)) {
    page.Fact(Q(row.name), Q("%1 · %2").arg(Q(GroupDigits(row.count)), Q(HumanBytes(row.bytes))),
              [&workspace, op = row.first] { workspace.map.Leave(op); });
  }
  page.More(rows.size(), limit);
}

void AddParameters(InfoPage& page, Workspace& workspace, const ModuleSummary& summary) {
  page.Heading(Tr("Parameters"));
  AddRows(page, workspace, summary.parameters, summary.parameters.size());
  if (summary.parameters.size() > 1)
    page.Fact(Tr("elements in all"), Q(HumanNumber(summary.parameter_elements)));
}

void AddCosts(InfoPage& page, const Workspace& workspace, const ModuleMap& map, BlockId id) {
  const Measurements* measured = workspace.measurer.Of(map.module().entry());
  if (measured == nullptr) return;
  const bool repeats = map[id].instances.size() > 1;
  page.Heading(repeats ? Tr("Cost, all %1").arg(map[id].instances.size()) : Tr("Cost"));
  for (const absl::StatusOr<Metric>& metric : measured->metrics) {
    const double amount = metric.ok() ? map.SumUp(*metric)[ToIndex(id)] : 0;
    if (amount == 0) continue;
    page.Fact(Q(Info(metric->kind()).name),
              Q("%1, %2").arg(Q(metric->Format(amount)), Q(ShareText(amount, metric->total()))));
  }
  const Instructions& uncounted = measured->facts->costs.uncounted();
  if (std::ranges::any_of(uncounted, [&](Op op) { return map.Holds(id, op); }))
    page.Sentence(Tr("It has kernels whose flops cannot be counted."), Tone::kWarning);
}

void AddRepeats(InfoPage& page, Workspace& workspace, const ModuleMap& map, InstanceId shown) {
  if (map[map[shown].block].kind != BlockKind::kRepeat) return;
  page.Heading(Tr("Repeats"));
  page.Sentence(Tr("%1, %2. This is %3; ← and → choose another.")
                    .arg(Q(CountText(map[map[shown].block])), Q(LikenessText(map, shown)),
                         Q(map.NameOf(shown))),
                Tone::kMuted);
  size_t count = 0;
  for (const InstanceId each : map.RepeatsOf(shown)) {
    if (map[each].difference.empty() || ++count > kMaxRows) continue;
    page.Fact(Q(map.NameOf(each)), Q(map[each].difference),
              [&workspace, each] { workspace.map.GoTo(each); });
  }
  page.More(count, kMaxRows);
}

}  // namespace

InfoPage BlockPage(Workspace& workspace, BlockId id) {
  const StageFacts& facts = *workspace.facts.get();
  const ModuleMap& map = facts.map;
  const Block& block = map[id];
  const InstanceId shown = ShownInstance(map, workspace.map.state(), id);
  InfoPage page;
  page.Title(Q(block.name), Q(CountText(block)));
  page.Sentence(Q(DescribeBlock(map, id)), Tone::kMuted);
  if (!workspace.map.places().empty() && workspace.map.places()[ToIndex(id)] > 0)
    page.Sentence(
        Tr("The diff has %1 here.").arg(Q(Count(workspace.map.places()[ToIndex(id)], "place"))),
        Tone::kWarning);
  if (block.kind == BlockKind::kParameters) {
    AddParameters(page, workspace, facts.summary);
    return page;
  }
  AddCosts(page, workspace, map, id);
  AddRepeats(page, workspace, map, shown);

  page.Heading(Tr("In and out"));
  const BlockBoundary boundary = BoundaryOf(map, shown);
  for (const auto& [label, arrays] : {std::pair(Tr("in"), boundary.in),
                                      {Tr("parameters"), ParametersOf(map, id)},
                                      {Tr("out"), boundary.out}}) {
    if (arrays.count > 0) page.Fact(label, Q(arrays.ToString()));
  }
  page.Heading(Tr("Costliest"));
  for (const Op op : CostliestIn(map, shown, facts.costs, kMaxCostliest)) {
    QString label = Q(op->opcode_spelling());
    const std::vector<SourceFrame> stack = map.module().header().StackOf(op->metadata());
    if (!stack.empty())
      label +=
          Q(", %1:%2").arg(QFileInfo(Q(stack[0].file)).fileName(), QString::number(stack[0].line));
    page.Fact(label, Q(op->Ref()), [&workspace, op] { workspace.map.Leave(op); });
  }
  return page;
}

void AddModuleSummary(InfoPage& page, Workspace& workspace, const StageFacts& facts) {
  const ModuleSummary& summary = facts.summary;
  AddParameters(page, workspace, summary);
  page.Heading(Tr("Types of arrays"));
  AddRows(page, workspace, summary.types, kMaxRows);
  const ModuleHeader& header = facts.stage->module->header();
  page.Heading(Tr("Devices"));
  if (header.num_partitions > 1)
    page.Fact(Tr("partitions"), QString::number(header.num_partitions));
  if (header.replica_count > 1) page.Fact(Tr("replicas"), QString::number(header.replica_count));
  page.Heading(Tr("Loops"));
  for (const Op loop : absl::MakeSpan(summary.loops).subspan(0, kMaxRows)) {
    const std::optional<int64_t> trips = facts.map.roles().TripsOf(loop);
    const QString bound = facts.map.roles().MayEndSooner(loop) ? Q("≤ ") : QString();
    page.Fact(Q(loop->Ref()), trips ? bound + Q(Count(*trips, "trip")) : Tr("? trips"),
              [&workspace, loop] { workspace.map.Leave(loop); });
  }
  page.More(summary.loops.size(), kMaxRows);
  page.Heading(Tr("Collectives"));
  AddRows(page, workspace, summary.collectives, kMaxRows);
  page.Heading(Tr("Library calls"));
  AddRows(page, workspace, summary.library_calls, kMaxRows);
}

}  // namespace hloscope
