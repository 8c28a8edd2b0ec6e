#pragma once

#include <optional>

#include <QObject>

#include "core/eval/verdict.h"
#include "ui/document/navigator.h"
#include "ui/document/runner.h"

namespace hloscope {

// Going over the diff that is shown: whether its two sides give the same results, and the rewrite
// that the user has stepped to.
class Review final : public QObject {
 public:
  Review(const Document& document, Navigator& navigator, const Runner& runner, Notifier& notifier,
         Activity& activity);

  // Starts on the view that is shown, once the navigator is in it.
  void Begin();

  // None if no diff is shown, or the check has not finished.
  const std::optional<Verdict>& verdict() const { return verdict_; }
  bool checking() const { return checking_.running(); }

  int rewrite_count() const;
  // None while the diff is looked at whole.
  std::optional<int> rewrite_index() const { return index_; }
  const Rewrite* rewrite() const;
  void GoToRewrite(std::optional<int> index);
  // Stepping back from the first shows the whole again.
  void Step(int delta);

  bool can_find_fault() const;
  // Goes to the first rewrite that changes the results or, if there is no log, to the first
  // instruction that differs.
  void FindFault();

 private:
  const HloInstruction* TargetOf(const Rewrite& rewrite) const;

  const Document& document_;
  Navigator& navigator_;
  const Runner& runner_;  // Checks try its inputs first.
  Notifier& notifier_;
  Activity& activity_;
  std::optional<Verdict> verdict_;
  std::optional<int> index_;
  JobSlot checking_{JobSlot::Urgency::kBackground};
  JobSlot finding_;
};

}  // namespace hloscope
