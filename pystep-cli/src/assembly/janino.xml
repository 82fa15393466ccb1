<?xml version="1.0" encoding="UTF-8"?>
<!-- Janino without its signatures. The JVM keeps no signed class in its archive, and would check them all in each run. -->
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>janino</id>
  <includeBaseDirectory>false</includeBaseDirectory>
  <dependencySets>
    <dependencySet>
      <includes>
        <include>org.codehaus.janino:*</include>
      </includes>
      <useProjectArtifact>false</useProjectArtifact>
      <unpack>true</unpack>
      <unpackOptions>
        <excludes>
          <exclude>META-INF/**</exclude>
        </excludes>
      </unpackOptions>
    </dependencySet>
  </dependencySets>
</assembly>
