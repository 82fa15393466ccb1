<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>plugin</id>
  <formats>
    <format>zip</format>
  </formats>
  <baseDirectory>plugins/transforms/pystep</baseDirectory>
  <files>
    <file>
      <source>${project.build.directory}/${project.build.finalName}.jar</source>
      <destName>pystep-hop.jar</destName>
    </file>
    <file>
      <source>${project.parent.basedir}/LICENSE</source>
    </file>
  </files>
  <dependencySets>
    <dependencySet>
      <outputDirectory>lib</outputDirectory>
      <outputFileNameMapping>${artifact.artifactId}.jar</outputFileNameMapping>
      <useProjectArtifact>false</useProjectArtifact>
      <!-- Hop loads a plugin's own jars first, and these must be the ones that it has. -->
      <excludes>
        <exclude>org.slf4j:*</exclude>
        <exclude>commons-codec:*</exclude>
      </excludes>
    </dependencySet>
  </dependencySets>
</assembly>
