<?xml version="1.0" encoding="UTF-8"?>
<!-- The Python worker as one resource, since a class loader cannot list a folder. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>worker</id>
  <formats>
    <format>zip</format>
  </formats>
  <includeBaseDirectory>false</includeBaseDirectory>
  <fileSets>
    <fileSet>
      <directory>src/main/python</directory>
      <outputDirectory/>
      <includes>
        <include>**/*.py</include>
      </includes>
    </fileSet>
  </fileSets>
</assembly>
