use std::io::{self, Cursor, Write as _};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rust_xlsxwriter::{Format, Workbook, XlsxError};

use super::*;

const CLEAN: &str = "ID,TIME,AMT,DV\n1,0,100,.\n1,1.5,.,2.25\n2,0,50,.\n2,2,.,1.125\n";

fn parse(text: &str) -> DataSet {
    DataSet::parse(text.as_bytes()).unwrap()
}

fn clean_copy(bytes: &[u8]) -> String {
    String::from_utf8(DataSet::parse(bytes).unwrap().to_csv().unwrap()).unwrap()
}

fn counts(text: &str) -> (usize, usize, usize) {
    let Summary { subjects, doses, observations, .. } = parse(text).summary;
    (subjects, doses, observations)
}

#[test]
fn every_way_of_saving_gives_the_same_clean_copy() {
    let expected = "ID,TIME,AMT,DV,EVID,MDV\n\
                    1,0,100,.,1,1\n1,1.5,.,2.25,0,0\n2,0,50,.,1,1\n2,2,.,1.125,0,0\n";
    let european = CLEAN.replace(",.", ",").replace(',', ";").replace('.', ",");
    let marked =
        "C,ID,TIME,AMT,DV\n.,1,0,100,.\nC,1,1,.,99\n.,1,1.5,.,2.25\n,2,0,50,.\n,2,2,.,1.125";
    for saved in [
        CLEAN.to_owned(),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.to_lowercase().replace(",.", ",NA"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "   "),
        format!("# {}", CLEAN.replace(',', " ")),
        CLEAN.replace('\n', ",,\n"),
        CLEAN.replace("ID,TIME", "\"Subject\",Time (h)"),
        format!("Dose and time by ID\n\n#{CLEAN}# a \"remark\n,,,\n"),
        format!("# ID and TIME as dosed\n{}", CLEAN.replace(',', " ")),
        format!("sep=;\n{european}"),
        CLEAN.replace("DV\n", "DV\n,h,mg,(µg/L)\n"),
        CLEAN.replace(",100,", ",\u{a0}100\u{a0},"),
        "\"ID\" \"TIME\" \"AMT\" \"DV\"\n\"1\" 1 0 100 NA\n\"2\" 1 1.5 NA 2.25\n\"7\" 2 0 50 NA\n\"4\" 2 2 NA 1.125".into(),
        "\"\",ID,TIME,AMT,DV\n1,1,0,100,NA\n2,1,1.5,NA,2.25\n3,2,0,50,NA\n4,2,2,NA,1.125".into(),
        european,
        marked.to_owned(),
    ] {
        assert_eq!(clean_copy(saved.as_bytes()), expected, "{saved}");
    }
    let utf16 =
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    assert_eq!(clean_copy(&utf16), expected);
}

#[test]
fn a_workbook_is_read_like_text_but_its_clock_times_are_refused() {
    let saved = |time_format: &str| {
        let mut workbook = Workbook::new();
        workbook.add_worksheet().write(0, 0, "Notes").unwrap();
        let sheet = workbook.add_worksheet();
        let format = Format::new().set_num_format(time_format);
        sheet.write_row(1, 0, ["id", "time", "amt", "dv"]).unwrap();
        sheet.write_row(2, 0, [1, 0, 100]).unwrap();
        sheet.write(3, 0, 1).unwrap().write(3, 3, 2.25).unwrap();
        sheet.write_with_format(3, 1, 0.5, &format).unwrap();
        workbook.save_to_buffer().unwrap()
    };
    assert_eq!(
        clean_copy(&saved("0.0")),
        "ID,TIME,AMT,DV,EVID,MDV\n1,0,100,.,1,1\n1,0.5,.,2.25,0,0\n"
    );
    let with_clock = DataSet::parse(&saved("hh:mm")).unwrap();
    assert!(with_clock.summary.error().unwrap().to_string().starts_with("Row 4: TIME is `12:00"));
}

fn workbook_error(change: impl Fn(&mut Workbook) -> Result<(), XlsxError>) -> String {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, ["ID", "TIME", "AMT", "DV", "DATE"]).unwrap();
    sheet.write_row_matrix(1, 0, [[1.0, 8.0, 1.125, 0.0], [1.0, 9.5, 0.0, 2.5]]).unwrap();
    change(&mut workbook).unwrap();
    match DataSet::parse(&workbook.save_to_buffer().unwrap()) {
        Ok(data) => data.summary.error().map(Problem::to_string).unwrap_or_default(),
        Err(refusal) => refusal.to_string(),
    }
}

#[test]
fn a_workbook_hides_no_doubt() {
    let typed =
        |text| workbook_error(|book| book.worksheet_from_index(0)?.write(1, 2, text).map(drop));
    assert_eq!([typed("1000"), typed("1.5"), typed("1,5")], ["", "", ""]);
    assert!(typed("1.000").starts_with("Row 2: AMT is `1.000`, whose point may group"));

    let blank_result = workbook_error(|book| {
        let sheet = book.worksheet_from_index(0)?.set_formula_result_default("");
        sheet.write_formula(2, 2, r#"=IF(B3=0,100,"")"#).map(drop)
    });
    assert_eq!(blank_result, "");

    let two_days = workbook_error(|book| {
        let (sheet, date) = (book.worksheet_from_index(0)?, Format::new().set_num_format("d/m/yy"));
        sheet.write_column_with_format(1, 4, [46_000, 46_001], &date).map(drop)
    });
    assert!(two_days.starts_with("Row 3: DATE changes"), "{two_days}");

    let with_second_sheet = |is_hidden| {
        workbook_error(|book| {
            book.add_worksheet().set_hidden(is_hidden).write_row(0, 0, ["ID", "TIME"]).map(drop)
        })
    };
    assert!(with_second_sheet(false).contains("both hold a data set"));
    assert_eq!(with_second_sheet(true), "");
}

#[test]
fn a_formula_that_was_never_calculated_is_no_missing_value() -> Result<()> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().write_row(0, 0, ["ID", "TIME", "DV", "AMT"])?;
    sheet.write_row(1, 0, [1, 1, 5])?.write_formula(1, 3, "=2*50")?;

    // The writer always gives a result, so it is taken out afterwards.
    let mut saved = zip::ZipArchive::new(Cursor::new(workbook.save_to_buffer()?))?;
    let mut bare = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..saved.len() {
        let part = saved.by_index(index)?;
        bare.start_file(part.name()?, zip::write::SimpleFileOptions::default())?;
        bare.write_all(io::read_to_string(part)?.replace("</f><v>0</v>", "</f><v/>").as_bytes())?;
    }
    let data = DataSet::parse(bare.finish()?.get_ref())?;
    let error = data.summary.error().map(Problem::to_string).unwrap_or_default();
    assert!(error.starts_with("Row 2: AMT is `(a formula that was never calculated)`"), "{error}");
    Ok(())
}

/// The warnings and errors about a dose and three samples, with one more column.
fn alarms(heads: &str, on_dose: &str, [a, b, c]: [&str; 3]) -> String {
    let text = format!("{heads}\n1,0,9,.,{on_dose}\n1,1,.,8,{a}\n1,2,.,4,{b}\n1,3,.,2,{c}");
    let problems = parse(&text).summary.problems.into_iter();
    let alarms = problems.filter(|problem| problem.severity > pk_schemas::Severity::Info);
    alarms.map(|problem| format!("{}: {problem}", problem.severity)).collect()
}

#[test]
fn stated_units_must_agree() {
    for (heads, expected) in [
        ("ID,Time (h),AMT (mg),DV,DUR (min)", "error: DUR is in min, but TIME is in h"),
        ("ID,TIME,AMT,DV,DUR\n,days,mg,-,(h)", "error: DUR is in h, but TIME is in days"),
        ("ID,TIME,AMT,DV,DUR [in minutes]", "error: DUR is in in minutes, but TIME has no"),
        ("ID,TIME (Std),AMT,DV,DUR (Minuten)", "error: DUR is in Minuten"),
        ("ID,TIME (h),AMT (mg),DV,RATE (mg/min)", "error: RATE is in mg/min, but TIME"),
        ("ID,TIME (h),AMT (mg),DV,RATE (µg/h)", "error: RATE is in µg/h, but must"),
        ("ID,TIME (h),AMT (mg),DV,RATE (mg/kg/h)", "error: RATE is in mg/kg/h, but must"),
        ("ID,TIME,AMT,DV,RATE (mL/h)", "error: RATE is in mL/h, but must"),
        (
            "ID,TIME,AMT (mg),DV (ng/mL),X",
            "warning: AMT is in mg and DV in ng/mL, so fitted volumes and clearances must be multiplied by 1000 ",
        ),
        ("ID,TIME (hours post dose),AMT (mg),DV (µg/mL),RATE (mg·hr-1)", ""),
        ("ID,TIME (min),AMT,DV,DUR", ""),
        ("ID,TIME (Std),AMT,DV,DUR (Std)", ""),
    ] {
        let alarms = alarms(heads, "30", ["."; 3]);
        assert!(
            alarms.starts_with(expected) && alarms.is_empty() == expected.is_empty(),
            "{heads}: {alarms}"
        );
    }
}

#[test]
fn a_column_that_changes_a_rows_meaning_is_never_passed_over() {
    let (blank, second) = (["."; 3], ["0", "1", "0"]);
    for (names, on_dose, on_samples, expected) in [
        ("Duration|Infusion time (min)|dur_h|InfDur|Rate of infusion", "2", blank, "all at once"),
        ("Route", "IV infusion", blank, "all at once"),
        ("tau|Dosing interval|DoseInterval|II|steady_state", "12", blank, "only one"),
        ("BLQ_FLAG|isBQL|BLQFN|below LLOQ|Censored", "0", second, "Set MDV to 1"),
        ("LLOQ", "3", ["3"; 3], "warning: Row 5: DV is below"),
        ("Exclude|EXCLFL|PK_outlier|IGNORE", "0", second, "leaves it out"),
        ("include", "yes", ["yes", "no", "yes"], "leaves it out"),
        ("LNDV|log_conc", ".", ["8", "4", "2"], "logarithms"),
        ("ODV", ".", ["2981", "54.6", "7.39"], "logarithms"),
        ("Disease duration|heart rate|DOSE|LNDV|Drug use|INFECTION", "2", ["2"; 3], ""),
        ("Duration|BLQ|tau|Exclude", "0", ["no"; 3], "numbers and text"),
    ] {
        for name in names.split('|') {
            let alarms = alarms(&format!("ID,TIME,AMT,DV,{name}"), on_dose, on_samples);
            assert!(alarms.contains(expected), "{name}: {alarms}");
            let is_harmless = ["", "numbers and text"].contains(&expected) || name == "LLOQ";
            assert_eq!(alarms.starts_with("error"), !is_harmless, "{name}: {alarms}");
        }
    }
    assert!(alarms("ID,TIME,AMT,DV (log ng/mL),X", ".", blank).contains("logarithms"));
    let listed = parse("ID TIME AMT DV TAU\n1 0 5 . 12\n1 12 5 . 12\n1 13 0 2 12");
    assert_eq!(listed.summary.problems, []);
}

#[test]
fn numbers_reach_a_script_as_numbers() {
    let expected = "ID,TIME,AMT,DV,EVID,MDV\n1,-0.5,1200.5,.,1,1\n1,1,.,.,2,1\n1,2,.,2.5,0,0\n";
    for saved in [
        "ID;TIME;AMT;DV;EVID;MDV\n1;−0,5;1.200,5;;1;1\n1;1;;<LLOQ;0;1\n1;2;;2,5;0;0",
        "ID;TIME;AMT;DV;EVID;MDV\n1;–0,5;1\u{202f}200,5;;1;1\n1;1;;BQL;0;1\n1;2;;2,5;0;0",
        "ID;TIME;AMT;DV;EVID;MDV\n1;-0.5;1'200.5;;1;1\n1;1;;;0;1\n1;2;;2.5;0;0",
        "ID,TIME,AMT,DV,EVID,MDV\n1,-0.5,\"1,200.5\",,1,1\n1,1,,,0,1\n1,2,,2.5,0,0",
    ] {
        assert_eq!(clean_copy(saved.as_bytes()), expected, "{saved}");
    }
}

#[test]
fn another_encoding_matters_only_in_the_data() {
    let error =
        |bytes: &[u8]| DataSet::parse(bytes).unwrap().summary.error().map(Problem::to_string);
    assert_eq!(error(b"ID,TIME,AMT,DV (\xb5g/L)\n1,0,5,.\n1,1,.,2"), None);
    let two_names = error(b"ID,TIME,AMT,DV\nM\xfcller,0,5,.\nM\xf6ller,1,.,2").unwrap();
    assert!(two_names.starts_with("Row 2: ID holds a character that is not UTF-8"), "{two_names}");
}

#[test]
fn text_that_nonmem_would_misread_is_refused() {
    let check = |id, race| {
        parse(&format!("ID,RACE,TIME,AMT,DV\n{id},{race},0,5,.\n{id},{race},1,.,2"))
            .check_for_nonmem()
    };
    assert!(check("1", "Asian").is_ok());
    assert!(check("S1", "Asian").unwrap_err().to_string().contains("recode ID"));
    assert!(check("1", "South Asian").unwrap_err().to_string().contains("recode RACE"));
}

#[test]
fn doses_are_told_from_observations() {
    assert_eq!(parse(CLEAN).summary.evid, Evid::Inferred);
    assert_eq!(
        counts("ID TIME AMT RATE SS DV\n1 0 0 5 1 0\n1 1 10 -2 0 0\n1 2 0 0 0 3"),
        (1, 2, 1)
    );
    let stated = "ID TIME AMT DV EVID MDV\n1 0 5 0 101 1\n1 1 0 9 0 1\n1 2 0 0 2 1\n1 3 0 0 0 0\n1 0 5 0 4 1";
    assert_eq!(counts(stated), (1, 2, 1));
    assert_eq!(
        (parse(stated).summary.evid, parse(stated).summary.problems),
        (Evid::Stated, vec![])
    );
    assert_eq!(
        parse("ID TIME AMT ADDL II DV\nA 0 5 6 24 .\nA 9 . . . 1").summary.additional_doses,
        6
    );
}

#[test]
fn a_row_of_data_is_never_taken_for_a_comment() {
    assert_eq!(counts("ARM ID TIME AMT DV\nA 1 0 5 .\nC 2 0 5 .\nC 2 1 0 3"), (2, 2, 1));
    assert_eq!(counts("ID TIME AMT DV\n1 0 5 .\nC a remark\n1 1 0 3"), (1, 1, 1));
    let broken = parse("ID TIME AMT DV\n1 0 5 .\n#REF! 1 0 3\n1 2 0 3");
    assert_eq!(broken.summary.error().and_then(|error| error.row), Some(3));
}

#[test]
fn c_is_a_mark_only_among_numbers_and_skipped_rows_are_listed() {
    assert_eq!(counts("COHORT,ID,TIME,AMT,DV\nC,1,0,5,.\n,1,1,0,3\n,1,2,0,2"), (1, 1, 2));
    let skipped = parse("ID TIME AMT DV\n1 0 5 .\nC 1 5 .\n1 2 0 3").summary.problems;
    assert_eq!(skipped, [Problem::warning("It holds numbers, but is skipped as a comment.").at(3)]);
}

#[test]
fn what_is_not_in_doubt_is_read_and_its_convention_stated() {
    for (text, mark) in [
        ("ID;TIME;AMT;DV\n1;0;1.000;.\n1.0;0.5;0;2", DecimalMark::Point),
        ("ID;TIME;AMT;DV\n1;0;1,000;.\n1;0,5;0;2", DecimalMark::Comma),
        (
            "ID DATE TIME AMT DV BLQ MDV\n1 1 0 1.000 . 0 1\n1 1 1 0 2 0 0\n1 1 2 0 0 1 1",
            DecimalMark::Point,
        ),
    ] {
        let DataSet { summary, events, .. } = parse(text);
        assert_eq!((summary.error(), summary.decimal_mark), (None, mark), "{text}");
        assert_eq!((summary.subjects, summary.observations, events[0].amount), (1, 1, 1.0));
    }
}

#[test]
fn each_fault_is_named_with_its_row() {
    for (text, expected) in [
        ("ID TIME DV EVID\n1 0 0 1\n1 1 2 0", "Row 2: It is a dose, but there is no AMT column."),
        ("ID TIME DV RATE\n1 0 0 5\n1 1 2 0", "Row 2: It is a dose, but there is no AMT column."),
        ("ID TIME AMT DV\n1 2 5 .\n\n1 1 0 2", "Row 4: TIME goes back from 2 to 1."),
        ("ID TIME AMT DV\n1 0 0 1\n1 1 0 <0.1", "Row 3: DV is `<0.1`, which is not a number."),
        ("ID TIME AMT DV\n1 0 0 1\n1 1 2", "Row 3: It has 3 cells, but the header has 4."),
        ("ID;TIME;AMT;DV\n1;0;1,000;.\n1;1;0;2", "Row 2: AMT is `1,000`, which is not a number."),
        ("ID;TIME;AMT;DV\n1;0;1.000;.\n1;1;0;2\n1;2;0;2,5", "Row 2: AMT is `1.000`, whose"),
        ("ID;TIME;AMT;DV\n1;0;1.000;.\n1;1;0;2", "Row 2: AMT is `1.000`, whose"),
        ("ID TIME AMT DV WT\n1 0 1.000 . 70,5\n1 1 0 2 70,5", "Row 2: AMT is `1.000`, whose"),
        ("ID;TIME;AMT;DV\n1;0;5;.\n1;0.5;0;2,5\n1;1;0;2", "Row 3: DV is `2,5`"),
        ("ID,TIME,AMT,DV,VISITS\n1,0,\"1,000\",.,\"1,2\"\n1,1,0,2,1", "Row 2: AMT is `1,000`"),
        ("ID;TIME;AMT;DV;BW\n1;0;5;.;1.200\n1;1;0;2;1.200", "Row 2: BW is `1.200`, whose"),
        ("ID,TIME,AMT,DV\n1,0,\"1.200,5\",.\n1,1,0,2", "Row 2: AMT is `1.200,5`"),
        ("ID TIME AMT DV\nA 8:00 . .\nA 1 0 2", "Row 2: TIME is `8:00`"),
        ("ID TIME AMT DV\n1.1 0 5 .\n1.10 1 0 2", "Row 3: The IDs `1.1` and `1.10`"),
        ("ID DAT2 TIME AMT DV\n1 1 8 5 .\n1 2 9 0 2", "Row 3: DAT2 changes"),
        ("ID TIME AMT DV RATE\n1 0 5 . -5\n1 1 0 2 0", "Row 2: RATE is -5"),
        ("ID TIME AMT DV DUR\n1 0 5 . -1\n1 1 0 2 0", "Row 2: DUR is -1"),
        ("ID TIME AMT DV ADDL II\n1 0 5 . -2 8\n1 1 0 2 0 0", "Row 2: ADDL is -2"),
        ("ID TIME AMT DV ADDL II\n1 0 5 . 1.5 8\n1 1 0 2 0 0", "Row 2: ADDL is 1.5"),
        ("ID TIME AMT DV SS II\n1 0 5 . 7 8\n1 1 0 2 0 0", "Row 2: SS is 7"),
        ("ID TIME AMT DV SS\n1 0 5 . 1\n1 1 0 2 0", "Row 2: SS asks for a steady state"),
        ("ID TIME AMT DV TINF\n1 0 5 . 2\n1 1 0 2 0", "Row 2: TINF is not read"),
        ("ID TIME AMT DV BLQ\n1 0 5 . 0\n1 1 0 2 no\n1 2 0 1 yes", "Row 4: BLQ marks it"),
        ("ID TIME AMT DV\n1 0 0 1\n2 0 0 1\n1 1 0 1", "Row 4: This ID came before"),
        ("ID TIME AMT DV\n1 0 0 1\nC1 1 0 1\n1 2 0 1", "Row 3: ID is `C1`"),
        ("ID TIME AMT DV EVID\n1 0 5 1 0", "Row 2: It has an AMT, but EVID 0"),
        ("ID TIME AMT DV ADDL\n1 0 5 . 2\n1 1 0 1 0", "Row 2: ADDL asks for more doses"),
        ("ID TIME AMT CONC CONCENTRATION\n1 0 5 . .\n1 1 0 2 3", "Both CONC and CONCENTRATION"),
        ("ID TIME AMT DV\n1 0 5 .\n1 1 0 -99", "Row 3: DV is -99"),
        ("ID TIME AMT\n1 0 5", "There is no DV column."),
    ] {
        let error = parse(text).summary.error().map(Problem::to_string).unwrap_or_default();
        assert!(error.starts_with(expected), "{text}\ngave: {error}");
    }
}

#[test]
fn what_is_no_table_is_refused() {
    let refusal = |bytes: &[u8]| DataSet::parse(bytes).unwrap_err().to_string();
    assert!(refusal(b"").contains("no row names the columns"));
    assert!(refusal(b"1,0,100,0\n").contains("no row names the columns"));
    assert!(refusal(b"ID,TIME,DV,dv\n").contains("two columns are named DV"));
    assert!(refusal(b"PK\x03\x04 cut short").contains("not an xlsx workbook"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn a_clean_copy_has_the_counts_of_its_original(
        rows in r#"(([0-4]|[0-4]|\.|-1|0\.5|1e999|C|#|"|µ)?(,([0-2]|[0-2]|\.|x|)){2,4}\n){0,8}"#,
    ) {
        let original = parse(&format!("ID,TIME,AMT,DV\n{rows}"));
        if original.summary.error().is_none() {
            let Summary { subjects, doses, observations, .. } = original.summary;
            let copy = String::from_utf8(original.to_csv().unwrap()).unwrap();
            prop_assert_eq!(counts(&copy), (subjects, doses, observations));
        }
    }
}
