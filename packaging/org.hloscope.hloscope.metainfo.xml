<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.hloscope.hloscope</id>
  <name>hloscope</name>
  <summary>Inspect XLA's HLO and what passes do to it</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <description>
    <p>
      See the graph of an HLO module, from a toy to a whole training step. Preview what a pass would
      do to it one rewrite at a time, step through a change to the shape of a loop's state, and find
      the pass in an XLA dump that broke a result. A CPU evaluator checks every before and after.
    </p>
  </description>
  <launchable type="desktop-id">hloscope.desktop</launchable>
  <provides>
    <binary>hloscope</binary>
    <binary>hloscope-cli</binary>
    <mediatype>text/x-hlo</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
