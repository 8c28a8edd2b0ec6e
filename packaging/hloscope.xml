<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="text/x-hlo">
    <comment>HLO module</comment>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.hlo"/>
    <magic>
      <match type="string" offset="0" value="HloModule "/>
    </magic>
  </mime-type>
</mime-info>
