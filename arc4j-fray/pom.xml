<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.arc4j</groupId>
    <artifactId>arc4j-parent</artifactId>
    <version>0.3.0</version>
  </parent>

  <artifactId>arc4j-fray</artifactId>
  <description>Races of the holders that block, under Fray's scheduler and on its own copy of the JDK.</description>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <fray.version>0.9.2</fray.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.arc4j</groupId>
      <artifactId>arc4j</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.pastalab.fray</groupId>
      <artifactId>fray-junit</artifactId>
      <version>${fray.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.pastalab.fray</groupId>
      <artifactId>fray-core</artifactId>
      <version>${fray.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <!-- There are only tests here, and the compiler plugin warns of a missing class directory. -->
    <outputDirectory>${project.build.testOutputDirectory}</outputDirectory>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <compilerArgs combine.children="append">
            <arg>-Xlint:-classfile</arg>
          </compilerArgs>
        </configuration>
      </plugin>
      <plugin>
        <groupId>org.pastalab.fray.maven</groupId>
        <artifactId>fray-plugins-maven</artifactId>
        <version>${fray.version}</version>
        <configuration>
          <!-- The `run` script makes this. Without it Fray would download a JDK. -->
          <originalJdkPath>${project.build.directory}/jdk</originalJdkPath>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>prepare-fray</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
