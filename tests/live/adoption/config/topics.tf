resource "aws_kms_key" "first" {
  description = "first"
}

resource "aws_kms_key" "second" {
  description = "second"
}

resource "aws_sns_topic" "other_key" {
  name              = "other-key"
  kms_master_key_id = aws_kms_key.first.id
}

resource "aws_sns_topic" "own_key" {
  for_each = toset(["a", "b"])

  name              = "own-key-${each.key}"
  display_name      = "${aws_kms_key.first.description} old"
  kms_master_key_id = aws_kms_key.first.id
}

resource "aws_sns_topic" "foreign_key" {
  name              = "foreign-key"
  kms_master_key_id = aws_kms_key.first.id
}

resource "aws_sns_topic" "unknown_part" {
  name         = "unknown-part"
  display_name = "${log(8, 2)} old"
}
