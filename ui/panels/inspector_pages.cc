#include "ui/panels/inspector_pages.h"

#include <algorithm>
#include <set>
#include <utility>

#include <QCoreApplication>
#include <QFile>
#include <QFileInfo>
#include <QJsonDocument>
#include <absl/strings/str_join.h>

#include "core/analysis/call_path.h"
#include "core/analysis/explanation.h"
#include "core/base/wording.h"
#include "core/diff/patterns/origin.h"
#include "core/diff/wide_lists.h"
#include "core/eval/nan_search.h"
#include "core/io/text/printer.h"
#include "core/ir/inference/shape_agreement.h"
#include "core/picture/label.h"
#include "ui/devices/device_sections.h"
#include "ui/map/map_pages.h"
#include "ui/panels/banner.h"
#include "ui/panels/pattern_page.h"
#include "ui/text.h"

namespace hloscope {
namespace {

// Of any one kind. The text pane and the search have the rest.
constexpr int64_t kMaxItems = 24;
constexpr int64_t kMaxListedLayouts = 8;  // With more, each parameter shows its own.
constexpr int64_t kMaxElements = 8;       // Of a tuple.
constexpr int64_t kMaxReasons = 3;
constexpr size_t kMaxChangeOnOneLine = 32;
constexpr qint64 kMaxSourceBytes = 4 << 20;

// The line of the user's program, if that file is on this machine.
QString SourceLine(const SourceFrame& frame) {
  const QFileInfo info(Q(frame.file));
  QFile file(info.filePath());
  if (!info.isFile() || info.size() > kMaxSourceBytes || !file.open(QFile::ReadOnly)) return {};
  for (int line = 1; line < frame.line && !file.atEnd(); ++line) file.readLine();
  return QString::fromUtf8(file.readLine()).trimmed().left(300);
}

QString ShortShape(const Shape& shape) { return Q(Elide(shape.ToString(), 120)); }

// "lhs contracting" for "lhs_contracting_dims".
QString Label(absl::string_view key) {
  QString label = Q(key).replace(u'_', u' ');
  if (label.endsWith(Q(" dims"))) label.chop(5);
  return label;
}

// Writes the sections of a page.
class Writer {
  Q_DECLARE_TR_FUNCTIONS(Inspector)

 public:
  explicit Writer(Workspace& workspace) : w_(workspace), view_(workspace.navigator.view()) {}

  InfoPage Of(Op op) && {
    page_.Title(Q(op->opcode_spelling()), Q(op->Ref()));
    page_.Sentence(Q(Info(op->opcode()).explanation), Tone::kMuted);
    PythonLine(op);
    Problems(op);
    Reasons(op);
    Changes(op);
    Value(op);
    WriteLibraryCall(*op, page_);
    ShapeOf(op);
    WriteDevices(*op, page_);
    AttributesOf(op);
    Neighbours(op);
    if (const StageFacts* facts = w_.facts.Of(op->parent())) {
      CostOf(facts->costs.Of(*op), facts->costs.RunsOf(*op->parent()));
      page_.Fact(tr("output"), Q(HumanBytes(op->shape().ByteSize())));
      Measured(op);
    }
    Source(op);
    Check();
    return std::move(page_);
  }

  InfoPage Of(const Place& place) && {
    page_ = PatternPage(w_);
    Check();
    if (const Op source = SourceOf(*view_.diff, place)) Source(source);
    return std::move(page_);
  }

  InfoPage Of(const HloComputation* computation) && {
    page_.Title(computation->is_entry() ? tr("entry") : tr("computation"), Q(computation->name()));
    page_.Sentence(tr("%1 and %2. Select one to see all about it.")
                       .arg(Q(Count(computation->instruction_count(), "instruction")),
                            Q(Count(computation->parameter_count(), "parameter"))),
                   Tone::kMuted);
    AddTotals(w_.patterns, page_);
    Check();
    if (view_.diff != nullptr && computation->is_entry()) {
      page_.Heading(tr("Changed in the module's header"));
      for (const FieldChange& change : view_.diff->header_changes) Change(change);
    }
    page_.Heading(tr("Links"));
    Link(tr("root"), computation->root());
    Links(computation->callers(), [](int64_t) { return tr("called by"); });
    if (const StageFacts* facts = w_.facts.Of(computation)) {
      CostOf(facts->costs.Of(*computation), facts->costs.RunsOf(*computation));
    }
    if (const StageFacts* facts = w_.facts.Of(computation); facts && computation->is_entry())
      AddModuleSummary(page_, w_, *facts);
    if (computation->is_entry() && computation->parameter_count() <= kMaxListedLayouts)
      EntryLayout(computation);
    return std::move(page_);
  }

 private:
  void Link(const QString& label, Op target) {
    page_.Fact(label, Q(target->Ref()), [go = &w_.navigator, target] { go->GoTo(target); });
  }

  void Links(InstructionSpan targets, absl::FunctionRef<QString(int64_t)> label) {
    for (int64_t i = 0; i < std::min(std::ssize(targets), kMaxItems); ++i)
      Link(label(i), targets[i]);
    page_.More(std::ssize(targets), kMaxItems);
  }

  void Problems(Op op) {
    page_.Heading(tr("Problems"));
    const Stage& stage = view_.SideOf(op->parent()) == Side::kAfter ? *view_.stage : *view_.before;
    for (const Diagnostic& problem : stage.problems) {
      if (problem.instruction != op->id()) continue;
      page_.Sentence(Q(problem.message), Tone::kBad);
      for (const std::string& note : problem.notes) page_.Sentence(Q(note), Tone::kMuted);
    }
  }

  void Reason(const Rewrite& rewrite) {
    const auto index = static_cast<int>(&rewrite - view_.log()->rewrites.data());
    page_.Fact(tr("rewrite %1").arg(index + 1), Q(rewrite.rule),
               [review = &w_.review, index] { review->GoToRewrite(index); });
    page_.Sentence(Q(rewrite.why));
    if (rewrite.reassociates)
      page_.Sentence(tr("It may change how results round."), Tone::kWarning);
    for (const std::string& remark : rewrite.remarks) page_.Sentence(Q(remark), Tone::kWarning);
  }

  void Reasons(Op op) {
    if (view_.log() == nullptr) return;
    page_.Heading(tr("Why"));
    const Rewrite* current = w_.review.rewrite();
    if (current != nullptr && current->Touches(op->id())) {
      Reason(*current);
    } else {
      int64_t count = 0;
      for (const Rewrite& rewrite : view_.log()->rewrites) {
        if (rewrite.Touches(op->id()) && count++ < kMaxReasons) Reason(rewrite);
      }
      page_.More(count, kMaxReasons);
    }
    page_.Heading(tr("Declined"));
    for (const Decline& decline : view_.log()->declines) {
      if (decline.at == op->id()) page_.Sentence(Q(decline.why));
    }
  }

  void Change(const FieldChange& change) {
    const auto text = [](const std::string& value) {
      return value.empty() ? tr("none") : Q(value).left(160);
    };
    const bool is_long = change.before.size() + change.after.size() > kMaxChangeOnOneLine;
    page_.Fact(Label(change.field) + (change.is_loss ? tr(" (lost)") : QString()),
               text(change.before) + Q(is_long ? "\n→ " : " → ") + text(change.after), {},
               change.is_loss ? Tone::kBad : Tone::kNormal);
  }

  void Changes(Op op) {
    if (view_.diff == nullptr) return;
    const InstructionDiff& entry = view_.diff->Of(op);
    page_.Heading(tr("Changed"));
    if (entry.state == DiffState::kAdded) page_.Sentence(tr("It is new."), Tone::kGood);
    if (entry.state == DiffState::kRemoved) page_.Sentence(tr("It is removed."), Tone::kBad);
    if (entry.state == DiffState::kMoved) {
      const bool is_after = op == entry.after;
      Link(is_after ? tr("moved from %1").arg(Q(entry.before->parent()->name()))
                    : tr("moved to %1").arg(Q(entry.after->parent()->name())),
           is_after ? entry.before : entry.after);
    }
    for (const FieldChange& change : entry.changes) Change(Abridged(*view_.diff, entry, change));
  }

  void Value(Op op) {
    page_.Heading(tr("In this run"));
    if (const std::optional<NanOrigin>& origin = w_.runner.nan_origin();
        origin && view_.Find({origin->instruction}) == op) {
      page_.Sentence(Q(origin->description) + u'.', Tone::kBad);
      for (const NanOrigin::Operand& operand : origin->operands) {
        page_.Fact(Q(view_.Find({operand.instruction})->Ref()), Q(operand.value));
      }
    }
    const ValueSummary* summary = w_.runner.SummaryOf(op);
    if (summary == nullptr) return;
    if (const std::string text = summary->ToString(); !text.empty())
      page_.Fact(tr("value"), Q(text));
    if (summary->trips) page_.Fact(tr("trips"), Q(GroupDigits(*summary->trips)));
    if (summary->run_count > 1) page_.Fact(tr("ran"), Q(Count(summary->run_count, "time")));
  }

  void ShapeOf(Op op) {
    page_.Heading(tr("Shape"));
    const bool is_listed = op->shape().is_tuple() && op->shape().tuple_size() > 2;
    if (!is_listed) page_.Code(ShortShape(op->shape()));
    page_.Sentence(Q(absl::StrJoin(ExplainShape(op->shape()), " ")), Tone::kMuted);
    for (int64_t i = 0; is_listed && i < std::min(op->shape().tuple_size(), kMaxElements); ++i)
      page_.Fact(QString::number(i), ShortShape(op->shape().element(i)));
    if (is_listed) page_.More(op->shape().tuple_size(), kMaxElements);
    const StageFacts* facts = w_.facts.Of(op->parent());
    if (facts == nullptr) return;
    const absl::Span<const DynamicDimension> dynamic = facts->dynamic_dimensions.Of(op);
    for (const DynamicDimension& each : dynamic.subspan(0, kMaxItems)) {
      const QString element = each.index.empty() ? QString() : Q(" of " + Braced(each.index));
      page_.Fact(tr("size of dimension %1").arg(each.dimension) + element, Q(each.size.Describe()),
                 [go = &w_.navigator, holder = each.size.instruction] { go->GoTo(holder); });
    }
  }

  void AttributesOf(Op op) {
    page_.Heading(tr("Attributes"));
    if (op->opcode() == Opcode::kParameter)
      page_.Fact(tr("number"), QString::number(op->parameter_number()));
    if (op->IsElidedConstant())
      page_.Sentence(tr("Its value was left out of the dump."), Tone::kMuted);
    if (op->literal() != nullptr && op->shape().ByteSize() <= 512) {
      page_.Fact(tr("value"), Q(PrintLiteral(*op->literal())));
    }
    for (const auto& [key, value] : PrintAttributes(*op, PrintOptions::Brief())) {
      const bool names_others = absl::StartsWith(value, "%") || absl::StartsWith(value, "{%");
      if (names_others) continue;  // Those are links, further down.
      const QJsonDocument json =
          key == "backend_config"
              ? QJsonDocument::fromJson(QByteArray::fromStdString(op->annotations().backend_config))
              : QJsonDocument();
      page_.Fact(Label(key),
                 json.isNull()
                     ? Q(value)
                     : QString::fromUtf8(json.toJson()).replace(Q("    "), Q(" ")).trimmed());
    }
  }

  void Neighbours(Op op) {
    page_.Heading(tr("Calls"));
    for (const HloComputation* callee : absl::MakeSpan(op->callees()).subspan(0, kMaxItems)) {
      const std::string role = CalleeRole(op, callee);
      page_.Fact(role == callee->name() ? tr("computation") : Q(role), Q(callee->name()),
                 [go = &w_.navigator, op, callee] { go->Enter(op, callee); });
    }
    page_.Heading(tr("Operands and users"));
    Links(op->operands(), [](int64_t i) { return tr("operand %1").arg(i); });
    Links(op->Users(), [](int64_t) { return tr("user"); });
    Links(op->control_predecessors(), [](int64_t) { return tr("runs after"); });
    Links(op->control_successors(), [](int64_t) { return tr("runs before"); });
  }

  void CostOf(const Cost& cost, double runs) {
    page_.Heading(tr("Cost"));
    const QString roughly = cost.has_unknown_trips ? Q("≈ ") : QString();
    if (cost.flops > 0) page_.Fact(tr("flops"), roughly + Q(HumanNumber(cost.flops)));
    if (cost.bytes > 0) page_.Fact(tr("read and written"), roughly + Q(HumanBytes(cost.bytes)));
    if (runs > 1) page_.Fact(tr("runs"), tr("%1 times").arg(Q(HumanNumber(runs))));
  }

  void Measured(Op op) {
    const Measurements* measured = w_.measurer.Of(op->parent());
    if (measured == nullptr) return;
    // In another stage, a name may be that of another instruction.
    const bool is_timed = measured->timing && !measured->timing->is_doubtful();
    for (const absl::StatusOr<Metric>& metric : measured->metrics) {
      if (!metric.ok() || metric->kind() <= MetricKind::kBytes) continue;
      if (metric->kind() == MetricKind::kTime && !is_timed) continue;
      if (const double amount = metric->WithCallees(*op); amount > 0) {
        page_.Fact(Q(Info(metric->kind()).title),
                   Q(metric->Format(amount) + ", " + HumanShare(amount / metric->total())));
      }
    }
    if (!is_timed) return;
    const auto row = std::ranges::find(measured->timing->rows, op, &Timing::Row::instruction);
    if (row == measured->timing->rows.end()) return;
    const Cost rates = RatesOf(*row, measured->facts->costs);
    if (rates.flops > 0) page_.Fact(tr("flops a second"), Q(HumanNumber(rates.flops)));
    if (rates.bytes > 0) page_.Fact(tr("bytes a second"), Q(HumanBytes(rates.bytes)));
  }

  // Its link finds everything that came from the same line.
  void Frame(const SourceFrame& frame, bool with_text) {
    const QString place =
        Q("%1:%2").arg(QFileInfo(Q(frame.file)).fileName(), QString::number(frame.line));
    // "Model.apply.<locals>.step" is known by its last part.
    const QString function = Q(frame.function).section(Q("<locals>."), -1);
    page_.Fact(function.isEmpty() ? tr("line") : function, place,
               [finder = &w_.finder, place] { finder->SetQuery(Q("src:") + place); });
    if (const QString text = with_text ? SourceLine(frame) : QString(); !text.isEmpty())
      page_.Code(text);
  }

  void PythonLine(Op op) {
    const std::vector<SourceFrame> stack = op->parent()->parent()->header().StackOf(op->metadata());
    if (!stack.empty()) Frame(stack.front(), /*with_text=*/true);
  }

  void Source(Op op) {
    const ModuleHeader& header = op->parent()->parent()->header();
    page_.Heading(tr("Source"));
    // The innermost frame is at the top of the page, and a decorator's comes again and again.
    std::set<std::pair<std::string, int32_t>> seen;
    for (const SourceFrame& frame : header.StackOf(op->metadata())) {
      const int64_t depth = std::ssize(seen);
      if (seen.emplace(frame.file, frame.line).second && depth > 0 && depth < kMaxItems)
        Frame(frame, depth < kMaxReasons);
    }
    page_.More(std::ssize(seen), kMaxItems);
    if (!op->metadata().op_name.empty()) page_.Fact(tr("scope"), Q(op->metadata().op_name));

    if (op->opcode() != Opcode::kFusion || op->callees().empty()) return;
    page_.Heading(tr("Source lines inside it"));
    std::set<std::pair<std::string, int32_t>> listed;
    for (const Op inside : op->callee()->instructions()) {
      const std::vector<SourceFrame> frames = header.StackOf(inside->metadata());
      if (!frames.empty() && listed.emplace(frames[0].file, frames[0].line).second)
        Frame(frames[0], false);
    }
  }

  void Check() {
    const std::optional<Verdict>& verdict = w_.review.verdict();
    if (!verdict || (verdict->outcome == Verdict::Outcome::kSame && verdict->is_clean())) return;
    page_.Heading(tr("Check of the results"));
    page_.Sentence(Q(verdict->detail), verdict->is_clean() ? Tone::kMuted : ToneOf(*verdict));
    if (!verdict->places) return;
    page_.Heading(tr("Places that were not checked"));
    for (const auto& place : absl::MakeSpan(verdict->places->unchecked).subspan(0, kMaxItems)) {
      const Op at = place.instruction ? view_.stage->module->Find(*place.instruction) : nullptr;
      at != nullptr ? Link(tr("at"), at) : page_.Fact(tr("at"), Q("%" + place.name));
      page_.Sentence(Q(place.reason), Tone::kMuted);
    }
    page_.More(std::ssize(verdict->places->unchecked), kMaxItems);
  }

  void EntryLayout(const HloComputation* entry) {
    const ComputationLayout& layout = entry->parent()->header().entry_layout;
    page_.Heading(tr("Entry layout"));
    const auto boundary = [&](const QString& label, const ShapeLayout& each, Op op) {
      page_.Fact(each.MatchesLayoutInShape(op->shape()) ? label : tr("%1 (differs)").arg(label),
                 Q(Elide(each.ToString(), 120)), [go = &w_.navigator, op] { go->GoTo(op); });
    };
    for (int64_t i = 0; i < std::min(std::ssize(layout.parameters), entry->parameter_count());
         ++i) {
      boundary(QString::number(i), layout.parameters[i], entry->parameter(i));
    }
    boundary(tr("result"), layout.result, entry->root());
  }

  Workspace& w_;
  const View& view_;
  InfoPage page_;
};

}  // namespace

InfoPage InstructionPage(Workspace& workspace, const HloInstruction& instruction) {
  return Writer(workspace).Of(&instruction);
}

InfoPage PlacePage(Workspace& workspace) {
  return Writer(workspace).Of(*workspace.patterns.place());
}

InfoPage ComputationPage(Workspace& workspace, const HloComputation& computation) {
  return Writer(workspace).Of(&computation);
}

}  // namespace hloscope
