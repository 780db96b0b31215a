//! Reading a TOML file that a person has typed. Case does not matter in keys and choices, and each mistake is given
//! its file, its line and the nearest thing that would be right.

use std::{
    fmt::Display,
    fs::File,
    io::Read,
    ops::{Range, RangeInclusive},
    path::{Path, PathBuf},
};

use agent_room_protocol::text;
use anyhow::{Context, Error, Result, anyhow, ensure};
use toml::de::{DeTable, DeValue};

const MAX_FILE_BYTES: usize = 256 * 1024;

/// A small file of text, as any editor saves it.
pub fn read_text(path: &Path, limit: usize) -> Result<String> {
    let (shown, mut bytes) = (path.display(), Vec::new());
    ensure!(path.metadata().with_context(|| format!("cannot read {shown}"))?.is_file(), "{shown} is not a file");
    let read = File::open(path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes));
    read.with_context(|| format!("cannot read {shown}"))?;
    ensure!(bytes.len() <= limit, "{shown} can have at most {}", text::size(limit as u64));
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text = text.with_context(|| format!("{shown} is not UTF-8 text; save it as UTF-8"))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

pub struct Source {
    pub path: PathBuf,
    pub text: String,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self { path: path.into(), text: read_text(path, MAX_FILE_BYTES)? })
    }

    pub fn root(&self) -> Result<Field<'_>> {
        match DeTable::parse(&self.text) {
            Ok(table) => {
                Ok(Field { source: self, name: "the file".into(), at: 0, value: DeValue::Table(table.into_inner()) })
            }
            Err(error) => Err(self.syntax(error.span().unwrap_or_default(), error.message())),
        }
    }

    fn line_of(&self, at: usize) -> usize {
        text::head(&self.text, at).matches('\n').count()
    }

    fn mistake(&self, at: usize, what: impl Display) -> Error {
        anyhow!("{}:{}: {what}", self.path.display(), self.line_of(at) + 1)
    }

    fn syntax(&self, span: Range<usize>, message: &str) -> Error {
        let line = self.text.lines().nth(self.line_of(span.start)).unwrap_or_default();
        let hint = match line.trim_start() {
            line if line.contains(['“', '”', '‘', '’']) => "; use straight quotes (\")",
            line if line.contains(['\u{a0}', '\u{3000}']) => "; it has a wide or no-break space, so use a plain one",
            line if line.starts_with("```") => "; take out the lines with ```",
            line if line.contains('\r') => "; save the file with LF or CRLF line ends",
            line if line.starts_with('[') && !line.is_ascii() => "; a name outside a-z needs quotes: [agents.\"名\"]",
            line if line.contains('\\') => "; text with a backslash goes in single quotes",
            _ => "",
        };
        self.mistake(span.start, format!("{message}{hint}\n  {}", text::one_line(line, 120)))
    }
}

/// A key and its value.
#[derive(Clone)]
pub struct Field<'a> {
    source: &'a Source,
    pub name: String,
    at: usize,
    value: DeValue<'a>,
}

/// `may_call`, `May-Call` and `mayCall` are one word.
fn bare(word: &str) -> String {
    word.trim().to_lowercase().replace(['_', '-'], "")
}

impl<'a> Field<'a> {
    pub fn mistake(&self, what: impl Display) -> Error {
        self.source.mistake(self.at, what)
    }

    fn must_be(&self, what: impl Display) -> Error {
        self.mistake(format!("{} must be {what}", self.name))
    }

    /// The entries of a table whose keys are the user's own, in the file's order.
    pub fn entries(&self) -> Result<Vec<Field<'a>>> {
        let table = self.value.as_table().ok_or_else(|| self.must_be("a table, with one pair of [brackets]"))?;
        let field = |(key, value): (&toml::Spanned<std::borrow::Cow<'a, str>>, &toml::Spanned<DeValue<'a>>)| Field {
            source: self.source,
            name: key.get_ref().to_string(),
            at: key.span().start,
            value: value.get_ref().clone(),
        };
        let mut fields: Vec<Field<'a>> = table.iter().map(field).collect();
        fields.sort_by_key(|field| field.at);
        Ok(fields)
    }

    /// A table that has only these keys. `outer` are those that belong at the top of the file.
    pub fn table(&self, keys: &[&str], outer: &[&str]) -> Result<Table<'a>> {
        let fields = self.entries()?;
        for field in &fields {
            let is_among = |keys: &[&str]| keys.iter().any(|key| bare(key) == bare(&field.name));
            if !is_among(keys) && is_among(outer) {
                return Err(
                    field.mistake(format!("{} belongs at the top of the file, above every [table]", field.name))
                );
            } else if !is_among(keys) {
                let unknown = field.unknown("key", &field.name, keys.iter().copied());
                return Err(anyhow!("{unknown} (choose from {})", keys.join(", ")));
            }
        }
        Ok(Table(fields))
    }

    pub fn unknown<'k>(&self, kind: &str, word: &str, known: impl IntoIterator<Item = &'k str>) -> Error {
        let hint = text::nearest(&word.to_lowercase(), known).map(|nearest| format!("; the nearest is {nearest:?}"));
        self.mistake(format!("there is no {kind} {:?}{}", text::one_line(word, 100), hint.unwrap_or_default()))
    }

    pub fn text(&self) -> Result<String> {
        self.value.as_str().map(Into::into).ok_or_else(|| self.must_be("text in quotes"))
    }

    pub fn parsed<T: std::str::FromStr<Err: Display>>(&self) -> Result<T> {
        self.text()?.parse().map_err(|error| self.mistake(error))
    }

    pub fn choice<T: Copy>(&self, choices: &[T], name: impl Fn(T) -> String) -> Result<T> {
        let (word, names) = (self.text()?, choices.iter().map(|choice| name(*choice)).collect::<Vec<_>>());
        let found = names.iter().position(|name| bare(name) == bare(&word)).map(|place| choices[place]);
        let unknown = || self.unknown(&self.name, &word, names.iter().map(String::as_str));
        found.ok_or_else(|| anyhow!("{} (choose from {})", unknown(), names.join(", ")))
    }

    pub fn flag(&self) -> Result<bool> {
        self.value.as_bool().ok_or_else(|| self.must_be("true or false, with no quotes"))
    }

    fn integer(&self) -> Option<usize> {
        self.value.as_integer().and_then(|number| usize::from_str_radix(number.as_str(), number.radix()).ok())
    }

    pub fn count(&self, range: RangeInclusive<usize>) -> Result<usize> {
        let expected =
            || self.must_be(format!("a whole number from {} to {}, with no quotes", range.start(), range.end()));
        self.integer().filter(|number| range.contains(number)).ok_or_else(expected)
    }

    pub fn amount(&self) -> Result<f64> {
        let number = self.value.as_float().and_then(|number| number.as_str().parse().ok());
        let number = number.or(self.integer().map(|number| number as f64));
        number
            .filter(|number| number.is_finite() && *number > 0.0)
            .ok_or_else(|| self.must_be("a number above zero, with no quotes"))
    }

    /// The items of a list. One item can stand for a list of it.
    pub fn items(&self) -> Vec<Field<'a>> {
        let item = |item: &toml::Spanned<DeValue<'a>>| Field {
            source: self.source,
            name: self.name.clone(),
            at: item.span().start,
            value: item.get_ref().clone(),
        };
        self.value.as_array().map_or_else(|| vec![self.clone()], |items| items.iter().map(item).collect())
    }

    /// Text with spaces in it could be one word or several, so it is taken only inside a list.
    pub fn words(&self) -> Result<Vec<String>> {
        if self.value.as_str().is_some_and(|text| text.contains([' ', ','])) {
            return Err(self.must_be("a list with each word in its own quotes, such as [\"one\", \"two\"]"));
        }
        self.items().iter().map(Field::text).collect()
    }
}

pub struct Table<'a>(Vec<Field<'a>>);

impl<'a> Table<'a> {
    /// Every spelling of the key.
    pub fn all(&self, key: &str) -> impl Iterator<Item = &Field<'a>> {
        self.0.iter().filter(move |field| bare(&field.name) == bare(key))
    }

    pub fn field(&self, key: &str) -> Result<Option<&Field<'a>>> {
        match self.all(key).collect::<Vec<_>>()[..] {
            [_, second, ..] => Err(second.mistake(format!("{key} is given twice"))),
            ref found => Ok(found.first().copied()),
        }
    }

    pub fn get<T>(&self, key: &str, read: impl FnOnce(&Field<'a>) -> Result<T>) -> Result<Option<T>> {
        self.field(key)?.map(read).transpose()
    }
}
