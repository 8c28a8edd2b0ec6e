#include "core/eval/nan_search.h"

#include <utility>

#include <absl/strings/str_cat.h>

#include "core/base/status_macros.h"
#include "core/eval/engine/nan_tracker.h"
#include "core/eval/inspection.h"
#include "core/io/text/printer.h"
#include "core/ir/devices/groups.h"

namespace hloscope {
namespace {

using eval::ElementInRun;
using eval::NanTracker;

absl::string_view VerbFor(const ElementInRun& element) {
  if (element.passes_on_constant) return "passes on a constant";
  if (element.instruction->opcode() == Opcode::kConstant) return "holds";
  return element.instruction->opcode() == Opcode::kParameter ? "is given" : "makes";
}

NanOrigin DescribeOrigin(const HloModule& module, const ElementInRun& element) {
  const HloInstruction& instruction = *element.instruction;
  NanOrigin origin = {.instruction = instruction.id(),
                      .path = element.path,
                      .tuple_index = element.tuple_index,
                      .element = IndexAt(element.array.shape().dimensions(), element.position),
                      .value = PrintElement(element.array, element.position)};
  if (origin.value == "-nan") origin.value = "nan";  // The sign differs between processors.
  // A collective has those of its whole group, of which a few will do.
  for (size_t i = 0; i < std::min<size_t>(element.operands.size(), 8 * instruction.operand_count());
       ++i) {
    const Literal& operand = element.operands[i];
    origin.operands.push_back(
        {instruction.operand(i % instruction.operand_count())->id(),
         IsElementwise(instruction.opcode())
             ? PrintElement(operand, operand.shape().is_scalar() ? 0 : element.position)
             : ValueSummary::Of(operand).ToString()});
  }
  std::vector<SourceFrame> stack = module.header().StackOf(instruction.metadata());
  for (auto site = element.path.rbegin(); stack.empty() && site != element.path.rend(); ++site) {
    stack = module.header().StackOf(module.Find(site->caller)->metadata());
  }
  if (!stack.empty()) origin.source = stack.front();

  origin.description = absl::StrCat(instruction.Ref(), " ", VerbFor(element), " ", origin.value);
  if (!origin.element.empty())
    absl::StrAppend(&origin.description, " at ", IndexText(origin.element));
  for (const CallSite& site : element.path) {
    const HloInstruction* caller = module.Find(site.caller);
    if (!IsLoop(*caller)) continue;
    origin.iterations.push_back(site.iteration);
    absl::StrAppend(&origin.description, ", in iteration ", site.iteration, " of ", caller->Ref());
  }
  if (DeviceCount(module) > 1) {
    origin.device = element.device;
    absl::StrAppend(&origin.description, ", on device ", element.device);
  }
  return origin;
}

// One run, and a shorter one for each origin that has to be looked at again.
class NanSearcher {
 public:
  NanSearcher(const HloModule& module, const std::vector<Literal>& arguments,
              const EvalOptions& options, bool flushes)
      : module_(module), arguments_(arguments), options_(options), flushes_(flushes) {}

  absl::StatusOr<NanSearch> Search() const {
    NanTracker tracker({.flushes_subnormals = flushes_}, options_);
    absl::StatusOr<Literal> result = Run(tracker);
    // A NaN may well be why a loop does not end.
    if (!result.ok() && (!tracker.first_made() || absl::IsCancelled(result.status()))) {
      return result.status();
    }
    const eval::OriginId in_result = result.ok() ? tracker.OriginIn(*result) : eval::kNoOrigin;
    NanSearch search = {.reaches_result = in_result != eval::kNoOrigin};
    std::optional<ElementInRun> origin = tracker.first_made();
    if (search.reaches_result) {
      HLOSCOPE_ASSIGN_OR_RETURN(origin, Find(in_result, tracker));
    }
    if (origin) search.origin = DescribeOrigin(module_, *origin);
    if (origin && !search.reaches_result) {
      absl::StrAppend(&search.origin->description,
                      result.ok() ? "; it does not reach the result"
                                  : absl::StrCat("; later, ", result.status().message()));
    }
    if (origin && origin->infinity != eval::kNoOrigin) {
      HLOSCOPE_ASSIGN_OR_RETURN(const ElementInRun infinity, Find(origin->infinity, tracker));
      search.infinity = DescribeOrigin(module_, infinity);
    }
    if (tracker.first_subnormal())
      search.subnormal = DescribeOrigin(module_, *tracker.first_subnormal());
    if (result.ok()) search.result = *std::move(result);
    return search;
  }

 private:
  absl::StatusOr<Literal> Run(NanTracker& tracker) const {
    return eval::Interpreter(options_, &tracker).Run(module_, arguments_);
  }

  absl::StatusOr<ElementInRun> Find(eval::OriginId id, const NanTracker& first_run) const {
    if (first_run.first_made() && first_run.first_made()->id == id) return *first_run.first_made();
    NanTracker tracker({.flushes_subnormals = flushes_, .wanted = id}, options_);
    const absl::Status status = Run(tracker).status();
    if (tracker.wanted()) return *tracker.wanted();
    return status.ok() ? absl::InternalError("a second run went another way") : status;
  }

  const HloModule& module_;
  const std::vector<Literal>& arguments_;
  const EvalOptions& options_;
  bool flushes_;
};

}  // namespace

absl::StatusOr<NanSearch> FindFirstNan(const HloModule& module, std::vector<Literal> arguments,
                                       const EvalOptions& options) {
  HLOSCOPE_ASSIGN_OR_RETURN(NanSearch search,
                            NanSearcher(module, arguments, options, /*flushes=*/false).Search());
  if (search.reaches_result || !search.subnormal || !search.result) return search;
  absl::StatusOr<NanSearch> flushed =
      NanSearcher(module, arguments, options, /*flushes=*/true).Search();
  HLOSCOPE_RETURN_IF_ERROR(options.cancellation.Check());
  if (!flushed.ok() || !flushed->reaches_result) return search;
  flushed->needs_flushing = true;
  flushed->origin->description += ", once subnormals are flushed to zero as on XLA's CPU";
  flushed->subnormal = std::move(search.subnormal);
  flushed->result = std::move(search.result);
  return flushed;
}

}  // namespace hloscope
