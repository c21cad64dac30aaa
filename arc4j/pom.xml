<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.arc4j</groupId>
    <artifactId>arc4j-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>arc4j</artifactId>
  <description>Handles that close a shared resource the moment its last owner lets go.</description>

  <dependencies>
    <dependency>
      <!-- For LeakCheck alone, whose users have it. -->
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter-api</artifactId>
      <scope>provided</scope>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>org.junit.platform</groupId>
      <artifactId>junit-platform-testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.github.ben-manes.caffeine</groupId>
      <artifactId>caffeine</artifactId>
      <version>3.3.1</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>net.jqwik</groupId>
      <artifactId>jqwik</artifactId>
      <version>1.9.3</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.jetbrains.lincheck</groupId>
      <artifactId>lincheck</artifactId>
      <version>3.7</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.xerial</groupId>
      <artifactId>sqlite-jdbc</artifactId>
      <version>3.54.1.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <executions>
          <execution>
            <id>default-compile</id>
          </execution>
          <execution>
            <!-- The jar and javadoc plugins read the descriptor in Maven's JVM, which may be JDK 17. -->
            <id>module-descriptor</id>
            <goals>
              <goal>compile</goal>
            </goals>
            <configuration>
              <release>17</release>
              <proc>none</proc>
              <failOnWarning>false</failOnWarning>
              <includes>
                <include>module-info.java</include>
              </includes>
              <compilerArgs combine.self="override">
                <arg>-implicit:none</arg>
              </compilerArgs>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <executions>
          <execution>
            <id>default-test</id>
            <configuration>
              <argLine>--enable-native-access=ALL-UNNAMED -Xmx1g</argLine>
              <includes>
                <include>**/*Test.java</include>
              </includes>
              <excludes>
                <exclude>**/*LincheckTest.java</exclude>
              </excludes>
            </configuration>
          </execution>
          <execution>
            <!-- In a JVM of its own, because Lincheck rewrites the classes that it loads. -->
            <id>lincheck</id>
            <goals>
              <goal>test</goal>
            </goals>
            <configuration>
              <argLine>-XX:+EnableDynamicAgentLoading --sun-misc-unsafe-memory-access=allow -Xshare:off</argLine>
              <includes>
                <include>**/*LincheckTest.java</include>
              </includes>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
        <configuration>
          <doclint>all</doclint>
          <excludePackageNames>io.arc4j.internal</excludePackageNames>
          <failOnWarnings>true</failOnWarnings>
          <quiet>true</quiet>
          <additionalOptions>
            <option>--snippet-path "${project.build.testSourceDirectory}"</option>
          </additionalOptions>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>jar</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
