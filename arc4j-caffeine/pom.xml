<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.arc4j</groupId>
    <artifactId>arc4j-parent</artifactId>
    <version>0.3.0</version>
  </parent>

  <artifactId>arc4j-caffeine</artifactId>
  <description>A Caffeine cache that owns its values, and gives each caller an owner.</description>

  <dependencies>
    <dependency>
      <groupId>io.arc4j</groupId>
      <artifactId>arc4j</artifactId>
    </dependency>
    <dependency>
      <groupId>com.github.ben-manes.caffeine</groupId>
      <artifactId>caffeine</artifactId>
      <version>${caffeine.version}</version>
    </dependency>
    <dependency>
      <groupId>io.arc4j</groupId>
      <artifactId>arc4j-junit</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <properties>
    <excludedGroups>soak</excludedGroups>
  </properties>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <executions>
          <execution>
            <!-- Only the tests use off-heap memory, which needs Java 22. -->
            <id>default-compile</id>
            <configuration>
              <release>17</release>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <argLine>--enable-native-access=ALL-UNNAMED -Xms256m -Xmx256m -XX:+AlwaysPreTouch</argLine>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-source-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
        <configuration>
          <additionalOptions>
            <option>--snippet-path "${project.build.testSourceDirectory}"</option>
          </additionalOptions>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>soak</id>
      <properties>
        <groups>soak</groups>
        <excludedGroups>none</excludedGroups>
      </properties>
      <build>
        <defaultGoal>test</defaultGoal>
      </build>
    </profile>
  </profiles>
</project>
