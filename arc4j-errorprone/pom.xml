<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.arc4j</groupId>
    <artifactId>arc4j-parent</artifactId>
    <version>0.3.0</version>
  </parent>

  <artifactId>arc4j-errorprone</artifactId>
  <description>Error Prone checks that find mistakes of ownership at compile time.</description>

  <dependencies>
    <dependency>
      <groupId>com.google.errorprone</groupId>
      <artifactId>error_prone_check_api</artifactId>
      <version>${errorprone.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>com.google.errorprone</groupId>
      <artifactId>error_prone_core</artifactId>
      <version>${errorprone.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.arc4j</groupId>
      <artifactId>arc4j</artifactId>
      <scope>test</scope>
    </dependency>
    <!-- The tests compile the examples, which use these. -->
    <dependency>
      <groupId>io.arc4j</groupId>
      <artifactId>arc4j-caffeine</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.arc4j</groupId>
      <artifactId>arc4j-netty</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-buffer</artifactId>
      <version>${netty.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.arrow</groupId>
      <artifactId>arrow-c-data</artifactId>
      <version>${arrow.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-core</artifactId>
      <version>${micrometer.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.projectreactor</groupId>
      <artifactId>reactor-core</artifactId>
      <version>${reactor.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.arrow</groupId>
      <artifactId>arrow-memory-unsafe</artifactId>
      <version>${arrow.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.rocksdb</groupId>
      <artifactId>rocksdbjni</artifactId>
      <version>${rocksdb.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.arc4j</groupId>
      <artifactId>arc4j-junit</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <!-- The compiler's internals cannot be exported under `release`. So the compiler does not
               check that these classes call only Java 17's methods, and arc4j-it runs them there. -->
          <release combine.self="override"/>
          <source>17</source>
          <target>17</target>
          <testSource>22</testSource>
          <testTarget>22</testTarget>
          <compilerArgs combine.children="append">
            <arg>-Xlint:-options</arg>
            <arg>--add-exports=${javac.package}.code=ALL-UNNAMED</arg>
            <arg>--add-exports=${javac.package}.processing=ALL-UNNAMED</arg>
            <arg>--add-exports=${javac.package}.tree=ALL-UNNAMED</arg>
            <arg>--add-exports=${javac.package}.util=ALL-UNNAMED</arg>
          </compilerArgs>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- The tests are over before the optimising compiler has paid for itself. -->
          <argLine>
            --enable-native-access=ALL-UNNAMED ${javac.access}
            -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m
          </argLine>
          <forkCount>2</forkCount>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-source-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
        <configuration>
          <excludePackageNames>io.arc4j.errorprone.internal.*</excludePackageNames>
          <additionalOptions>
            <option>--add-exports=${javac.package}.code=ALL-UNNAMED</option>
            <option>--add-exports=${javac.package}.processing=ALL-UNNAMED</option>
            <option>--add-exports=${javac.package}.tree=ALL-UNNAMED</option>
            <option>--add-exports=${javac.package}.util=ALL-UNNAMED</option>
          </additionalOptions>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
