#include "ui/panels/pattern_page.h"

#include <QObject>

#include "core/base/wording.h"
#include "core/diff/patterns/figures.h"
#include "core/picture/place_subject.h"
#include "ui/text.h"

namespace hloscope {
namespace {

void AddEffect(const Amounts& effect, InfoPage& page) {
  for (const EffectColumn& each : EffectColumns()) {
    const double change = effect.*each.of;
    if (change != 0) page.Fact(Q(each.label), Q(each.TextOf(effect)), {}, ToneOfChange(change));
  }
}

void AddPlace(Workspace& workspace, InfoPage& page) {
  const PatternBrowser& browser = workspace.patterns;
  page.Heading(QObject::tr("This place"));
  if (browser.pattern()->places.size() > 1) {
    AddEffect(browser.get()->effects[browser.pattern()->places[browser.position()->place]], page);
  }
  if (const int64_t left_out = LeftOutOf(*browser.subject(), *browser.place()); left_out > 0) {
    page.Sentence(QObject::tr("The picture leaves out %1 of its %2.")
                      .arg(Q(GroupDigits(left_out)),
                           Q(Count(std::ssize(browser.place()->entries), "changed instruction"))),
                  Tone::kMuted);
  }
}

}  // namespace

Tone ToneOfChange(double change) {
  return change < 0 ? Tone::kGood : change > 0 ? Tone::kWarning : Tone::kNormal;
}

void AddTotals(const PatternBrowser& patterns, InfoPage& page) {
  if (patterns.get() == nullptr) return;
  page.Heading(QObject::tr("The whole change"));
  for (const TotalLine& line : DescribeTotals(*patterns.get())) {
    page.Fact(Q(line.label), Q(line.Brief()), {}, ToneOfChange(line.sign));
  }
}

InfoPage PatternPage(Workspace& workspace) {
  const Pattern& pattern = *workspace.patterns.pattern();
  InfoPage page;
  page.Title(QObject::tr("Pattern %1 of %2")
                 .arg(workspace.patterns.position()->pattern + 1)
                 .arg(workspace.patterns.get()->patterns.size()),
             {});
  page.Code(Q(pattern.rule));
  page.Sentence(QObject::tr("In %1, and %2.")
                    .arg(Q(Count(std::ssize(pattern.places), "place")),
                         Q(Count(pattern.instructions, "instruction"))),
                Tone::kMuted);
  AddEffect(pattern.effect, page);
  AddTotals(workspace.patterns, page);
  AddPlace(workspace, page);
  return page;
}

}  // namespace hloscope
