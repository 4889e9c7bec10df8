<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-iris-studio-project">
    <comment>Iris Studio project</comment>
    <sub-class-of type="application/x-hdf"/>
    <icon name="iris-studio"/>
    <glob pattern="*.iris"/>
  </mime-type>
</mime-info>
